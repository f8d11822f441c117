"""Edits of a base kernel's text that leave its results as they are. One that does not apply changes nothing."""

import re

ARRAY = re.compile(r"(\w+): (mut |nograd |)(\w+)\[(.*?)\]")
GRID = re.compile(r"(?<=\) for )(.*)(?= \{$)", re.MULTILINE)
AXIS = re.compile(r"(\w+) in (\d+)\.\.([^,]+)")
LOOP = re.compile(r"^( +)for (\w+) in (\d+)\.\.(.*?) \{\n((?:.*\n)*?)\1\}$", re.MULTILINE)

LIMIT = 1 << 20
"""The argument `limit`. No index reaches it, which a compiler cannot know."""


def with_integers(text, *names):
    return text.replace(
        "kernel k(", "kernel k(" + "".join(f"{name}: i32, " for name in names if f"{name}: i32" not in text)
    )


def with_first_line(text, line):
    return re.sub(r"^kernel .*\n", lambda header: f"{header[0]}    {line}\n", text, flags=re.MULTILINE)


def axes(text):
    return AXIS.findall(GRID.search(text)[0])


def function(text):
    term = re.search(r"let term = (.*);", text)[1]
    operand = re.compile(r"\b[a-z]\w*\b(?!\()(?:\[.*?\])?")
    names = {found: f"a{number}" for number, found in enumerate(dict.fromkeys(operand.findall(term)))}
    parameters, result = ", ".join(f"{name}: real" for name in names.values()), operand.sub(lambda m: names[m[0]], term)
    call = text.replace(f"let term = {term}", f"let term = term_of({', '.join(names)})")
    return f"fn term_of({parameters}) -> real {{ return {result}; }}\n{call}"


def swapped_axes(text):
    return GRID.sub(lambda grid: ", ".join(reversed(grid[0].split(", "))), text)


def flat_arrays(text):
    for name, mark, element, shape in ARRAY.findall(text):
        if ", " in shape:
            rows, columns = shape.split(", ")
            text = text.replace(f"{name}: {mark}{element}[{shape}]", f"{name}: {mark}{element}[{rows} * {columns}]")
            text = re.sub(rf"\b{name}\[(.*?), (.*?)\]", rf"{name}[(\1) * {columns} + \2]", text)
            text = with_integers(text, *filter(str.isidentifier, (rows, columns)))
    return re.sub(r"\[\((\w+)\)", r"[\1", text)


def early_return(text):
    return with_first_line(with_integers(text, "limit"), f"if {axes(text)[-1][0]} >= limit {{ return; }}")


def enclosing_if(text):
    head, body = re.fullmatch(r"((?:.*\n)*?kernel .*\n)((?:.*\n)*)\}", with_integers(text, "limit")).groups()
    return f"{head}    if {axes(text)[-1][0]} < limit {{\n{indented(body)}    }}\n}}"


def indented(lines):
    return "".join(f"    {line}" for line in lines.splitlines(keepends=True))


def flat_grid(text):
    if len(found := axes(text)) == 1:
        return text
    (outer, top, bottom), (inner, left, right) = found
    height, width = (stop if start == "0" else f"({stop} - {start})" for start, stop in ((top, bottom), (left, right)))
    place = f"let ({outer}, {inner}) = ({top} + point / {width}, {left} + point % {width});".replace("0 + ", "")
    return with_first_line(GRID.sub(f"point in 0..{height} * {width}", text), place)


def while_loops(text):
    return LOOP.sub(r"\1var \2 = \3;\n\1while \2 < \4 {\n\5\1    \2 += 1;\n\1}", text)


def skipping_loops(text):
    guard = rf"\1    if \2 == {axes(text)[-1][0]} + limit {{ continue; }}\n"
    guarded, count = LOOP.subn(rf"\1for \2 in \3..\4 {{\n{guard}\5\1}}", text)
    return with_integers(guarded, "limit") if count else text


def f64(text):
    return text.replace("type real = f32;", "type real = f64;")


EDITS = (function, swapped_axes, flat_arrays, while_loops, skipping_loops, early_return, enclosing_if, flat_grid, f64)
"""In an order in which any of them can be made together."""
