"""What each pass does to its example in `golden/passes/`, and that the pass's own docstring says the same."""

import re
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from case_files import ROOT
from kcc import ad, pipeline, stages
from kcc.cli import main
from kcc.ir.nodes import Block
from kcc.ir.tracing import watching
from kcc.ir.verify import InvalidIR
from kcc.opt import passes
from kcc.options import Options
from test_golden import compare

FOLDER = ROOT / "golden" / "passes"
IN_AD = ["smoothing", "order", "shared_extrema", "extrema", "softmax", "winners", "reverse", "forward"]
MODULES = {
    **{each.name: getattr(each.run, "func", each.run).__module__ for each in passes.PASSES},
    **{name: f"kcc.ad.{module}" for name, module in zip(ad.PASSES, IN_AD, strict=True)},
    "pullback": "kcc.opt.pullback",
}


def first_change(name):
    changes, path = [], FOLDER / f"{name}.k"

    def note(ran, before, after):
        if ran == name and (pair := tuple(map(stages.format_ir, (before, after))))[0] != pair[1]:
            changes.append(pair)

    grad, optimise = "With derivatives" in path.read_text(), "-O0" not in path.read_text()
    with watching(note):
        pipeline.translate(path, Options(grad=grad, forward=name == "forward", optimise=optimise))
    return changes[0]


def abridged(text):
    """As a docstring has it."""
    text = re.sub(r"(%[\w.]+): \w+", r"\1", text)
    return [re.sub(r" index i32| dimensions\(.*?\)", "", line).strip() for line in text.splitlines()]


@pytest.mark.parametrize("name", MODULES)
def test_example(name):
    before, after = first_change(name)
    compare(f"; before\n{before}\n; after\n{after}", FOLDER / f"{name}.ir")
    doc = sys.modules[MODULES[name]].__doc__
    shown = re.search(rf"Before `{name}`:\n\n((?:    .*\n)+)\nAfter:\n\n((?:    .*\n)+)", doc)
    assert shown and "It does not handle" in " ".join(doc.split())
    for example, whole in zip(shown.groups(), (before, after), strict=True):
        lines = iter(abridged(whole))
        for line in (line.strip() for line in example.splitlines() if line.strip() != "..."):
            assert any(each.startswith(line[:-3]) if line.endswith("...") else each == line for each in lines), line


def run(*words):
    return CliRunner().invoke(main, ["build", str(FOLDER / "fuse_multiply_adds.k"), "-t", "cuda", *map(str, words)])


@pytest.mark.parametrize(
    ("name", "text"), [("lower", "= mul "), ("fuse_multiply_adds", "= mad "), ("legalise", "bind")]
)
def test_print_after(name, text):
    printed = run("--print-after", name).stdout
    assert printed.startswith(f"; after {name}\n") and text in printed
    assert not (FOLDER / "fuse_multiply_adds.kmod").exists()


def test_an_unknown_pass_lists_the_others():
    result = run("--print-after", "fuse")
    assert result.exit_code == 1 and "fuse_multiply_adds, prune" in result.stderr


def test_the_verifier_names_the_pass_that_broke_the_ir(monkeypatch, tmp_path):
    def broken(kernel):
        return replace(kernel, body=Block((), kernel.body.ops[::-1], ()))

    listed = [replace(each, run=broken) if each.name == "merge_branches" else each for each in passes.PASSES]
    monkeypatch.setattr("kcc.opt.PASSES", listed)
    with pytest.raises(InvalidIR, match="after the pass `merge_branches`"):
        pipeline.translate(FOLDER / "fuse_multiply_adds.k", Options())
    monkeypatch.setattr("kcc.ir.tracing._watchers", [])
    assert "after the pass `merge_branches`" in run("--verify-ir", "-o", tmp_path / "a.kmod").stderr
