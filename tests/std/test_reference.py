"""`docs/std-reference.md` is made from the library's doc comments. `make golden` refreshes it."""

import re

from case_files import ROOT
from kcc.front.files import STANDARD_LIBRARY
from test_golden import compare

FILES = ["scan", "sort", "grid", "bvh", "mesh", "sparse", "fft", "optim", "sample"]
FILES += ["linalg", "quat", "transform", "random"]
ITEM = re.compile(r"^((?:///.*\n)*)(?:@\w+\s)*((const|struct|bundle|fn|kernel|program) ([a-zA-Z]\w*))", re.MULTILINE)
HEAD = """# The standard library's reference

This page is made from the doc comments in `kcc/std/`. [The guide](std.md) shows how the parts are used.
"""


def paragraphs(comment):
    return re.sub(r"^/+ ?", "", comment, flags=re.MULTILINE).strip()


def declaration(text, kind):
    """On one line, without a body or private members. A kernel is shown as a program, since it is called as one."""
    ends = {"const": r"(?<=;)", "struct": r"(?<=\})", "bundle": r"(?<=\})"}.get(kind, r" \{|\sfor ")
    line = " ".join(re.split(ends, re.sub(r"//.*", "", text))[0].split())
    line = re.sub(r" _\w+: [^:]*?\],?(?= _| \})", "", line).replace(", }", " }").replace("{ }", "{}")
    return re.sub(r"^kernel", "program", line.replace("( ", "(").replace(", )", ")"))


def section(name):
    text = (STANDARD_LIBRARY / f"{name}.k").read_text(encoding="utf-8")
    yield f"## `std/{name}.k`"
    yield paragraphs(text.partition("\n\n")[0])
    for item in ITEM.finditer(text):
        assert item[1], f"`{item[4]}` of {name}.k has no doc comment"
        description = paragraphs(item[1]).replace("\n", "\n  ").replace("\n  \n", "\n\n")
        yield f"- `{declaration(text[item.start(2) :], item[3])}`\n\n  {description}"


def test_the_reference_is_current():
    assert set(FILES) == {path.stem for path in STANDARD_LIBRARY.glob("[a-z]*.k")}
    page = "\n".join([HEAD, *(f"{part}\n" for name in FILES for part in section(name))])
    compare(page, ROOT / "docs" / "std-reference.md")
