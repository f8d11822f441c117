"""Runs the code on each page of the manual, in order, in an empty folder.

| Block | Is |
|---|---|
| any with `title="a.file"` | written to that file, or if it is a `diff`, applied to it in a copy of the source |
| `title="output"` | part of what the last block printed |
| `title="on a GPU"` | run only where there is an NVIDIA GPU |
| `k`, `python`, `ipython`, `sh` | checked, run in the page's one namespace, run as a notebook cell, or run by `sh` |

Any other block fails the test, apart from the README's commands for a clone, which the scripts in `ELSEWHERE` run.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from case_files import ROOT
from kcc.diagnostics import Source
from kcc.front import load
from kcc.options import Options
from needs import need

BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
PAGES = {
    str(path.relative_to(ROOT)): blocks
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), *ROOT.glob("examples/*/*.md"))
    if (blocks := BLOCK.findall(path.read_text(encoding="utf-8")))
}
ELSEWHERE = {"in a clone": ".ci/run", "the same on Windows": "tests/windows.sh"}
PROGRAMS = {'"clang"': "clang", "-t metal": "spirv-cross"}
"""What a page needs, if a block has this text."""
MODULES = {"import warp": "warp", "import taichi": "taichi", "%load_ext": "IPython"}


def apply(diff, path):
    before, after = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != other) for other in "+-")
    text = path.read_text()
    assert text.count(before) == 1, f"{path} no longer has the lines that the page changes"
    path.write_text(text.replace(before, after))


def shell(script):
    """`kcc` and `python` use the copy of the source, if there is one."""
    functions = f'python() {{ "{sys.executable}" "$@"; }}; kcc() {{ python -m kcc "$@"; }}\n'
    paths = [".", "runtime", str(ROOT), str(ROOT / "runtime"), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    done = subprocess.run(["sh", "-ec", functions + script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_the_code_on_a_page(page, tmp_path, monkeypatch, capsys):
    code = "".join(text for _, _, text in PAGES[page])
    for program in (program for text, program in PROGRAMS.items() if text in code):
        need(program)
    for module in (module for text, module in MODULES.items() if text in code and not find_spec(module)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{module} is not installed")
    monkeypatch.setenv("TI_SKIP_VERSION_CHECK", "ON")  # or Taichi asks its makers' server
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KCC_DEVICE", "cpu")
    if any(language == "diff" for language, _, _ in PAGES[page]):
        for folder in ("kcc", "grammar", "runtime"):
            shutil.copytree(ROOT / folder, folder)
    names, printed, notebook = {"__name__": "page"}, "", None
    for language, title, text in PAGES[page]:
        if title == "output":
            assert text.removesuffix("\n") in printed
        elif "." in title:
            apply(text, Path(title)) if language == "diff" else Path(title).write_text(text)
        elif title in ELSEWHERE:
            script = (ROOT / ELSEWHERE[title]).read_text()
            assert title in script or all(line.partition("#")[0].strip() in script for line in text.splitlines())
        elif title == "on a GPU":
            printed = shell(f"export KCC_DEVICE=cuda\n{text}") if shutil.which("nvidia-smi") else ""
        elif (language, title) == ("k", ""):
            load(Source(page, page, text), Options())
        elif (language, title) == ("python", ""):
            exec(compile(text, page, "exec"), names)
            printed = capsys.readouterr().out
        elif (language, title) == ("ipython", ""):
            notebook = notebook or import_module("IPython").InteractiveShell()
            notebook.run_cell(text).raise_error()
            notebook.restore_sys_module_state()
            printed = capsys.readouterr().out
        else:
            assert (language, title) == ("sh", ""), "nothing runs this block"
            printed = shell(text)


def test_every_link_leads_somewhere():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "examples").rglob("*.md")):
        prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page}: {file}#{anchor}"
