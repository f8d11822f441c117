"""Runs the code on each page of the manual, in order, in an empty folder.

| Block | Is |
|---|---|
| any with `title="a.file"` | written to that file, or if it is a `diff`, applied to it in a copy of the source |
| `title="output"` | part of what the last block printed |
| any with another title | left alone |
| `k`, `python`, `sh` | checked, run in the page's one namespace, or run by the shell |
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from case_files import ROOT
from kcc.diagnostics import Source
from kcc.front import load
from kcc.options import Options
from needs import need

BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
PAGES = {
    str(path.relative_to(ROOT)): blocks
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    if (blocks := BLOCK.findall(path.read_text(encoding="utf-8")))
}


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
    if any('"clang"' in text for _, _, text in PAGES[page]):
        need("clang")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KCC_DEVICE", "cpu")
    if any(language == "diff" for language, _, _ in PAGES[page]):
        for folder in ("kcc", "grammar", "runtime"):
            shutil.copytree(ROOT / folder, folder)
    names, printed = {"__name__": "page"}, ""
    for language, title, text in PAGES[page]:
        if title == "output":
            assert text in printed
        elif "." in title:
            apply(text, Path(title)) if language == "diff" else Path(title).write_text(text)
        elif title:
            continue
        elif language == "k":
            load(Source(page, page, text), Options())
        elif language == "python":
            exec(compile(text, page, "exec"), names)
            printed = capsys.readouterr().out
        elif language == "sh":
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
