"""The project's own `.k` files, and the same in other layouts."""

from case_files import ROOT
from kcc.diagnostics import Source
from kcc.front.files import sources_under
from kcc.front.parse.parser import lexer

ALL = [path for path in sources_under(ROOT) if path.relative_to(ROOT).parts[0] != "build"]
WRONG = ROOT / "golden" / "diagnostics"
SOUND = [path for path in ALL if path.parent != WRONG]


def label(path):
    return str(path.relative_to(ROOT))


def source_of(path, text=None):
    return Source(str(path), path.name, path.read_text(encoding="utf-8") if text is None else text)


def relaid(source, separator):
    """With `separator(token)` before each token. Angle brackets are left as they are, since spaces matter there."""
    pieces, last, angles, opens = [], 0, 0, False
    for token in lexer().tokens(source)[:-1]:
        angles += token.text == "<" and (opens or angles > 0)
        is_kept = angles or (pieces[-1:] in ([">"], [">>"]) and token.text == "(") or token.comments
        pieces += (source.text[last : token.at.start] if is_kept else separator(token), token.at.text)
        angles -= min(angles, token.text.count(">"))
        last, opens = token.at.stop, token.type == "GENERIC_NAME"
    return Source(source.path, source.name, "".join(pieces) + source.text[last:])
