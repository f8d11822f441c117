"""The highlighters know the grammar's keywords, and no others."""

import json
import re
import tomllib

import pytest
from pygments.token import Comment, Error, Keyword, Name, Number, String

from case_files import ROOT
from editors.sources import SOUND, source_of
from kcc.front.parse.keywords import CONTEXTUAL, RESERVED
from kcc.front.parse.parser import lexer
from kcc.front.types import NAMED_TYPES
from kcc.highlighting import KccLexer

EDITORS = ROOT / "editors"
PATTERNS = json.loads((EDITORS / "vscode" / "kcc.tmLanguage.json").read_text())["patterns"]
GRAMMAR = {word for word in lexer().fixed if word.isalpha()}
IN_CONTEXT = 'import "a" as b; program p() { for i in 0..n step 2, t in threads(8) } fn f() yields i32 { yield 1; }'
OTHERS = ["PI", "INF", "NAN"]


def by_pygments(text):
    return {word for kind, word in KccLexer().get_tokens(text) if kind in Keyword or kind in Name.Constant}


def by_textmate(text):
    kinds = ("storage", "keyword.control", "keyword.other", "constant.language", "support.type")
    return {word for each in PATTERNS if each["name"].startswith(kinds) for word in re.findall(each["match"], text)}


def test_the_reserved_words_are_the_grammars():
    assert GRAMMAR == RESERVED


@pytest.mark.parametrize("highlighted", [by_pygments, by_textmate])
def test_keywords_and_types(highlighted):
    assert highlighted(IN_CONTEXT) - GRAMMAR == {*CONTEXTUAL, "i32"}
    assert not highlighted("".join(f"{word} = f({word}) + {word};\n" for word in CONTEXTUAL))
    files = (ROOT / "kcc" / "highlighting.py", EDITORS / "vscode" / "kcc.tmLanguage.json")
    words = {*GRAMMAR, *NAMED_TYPES, *(word for path in files for word in re.findall(r"\w+", path.read_text()))}
    assert highlighted(";\n".join(words)) == {*GRAMMAR, *NAMED_TYPES, *OTHERS}


def test_neovims_keywords():
    text = (EDITORS / "neovim" / "syntax" / "kcc.vim").read_text()
    listed = {word for line in re.findall(r"(?m)^syntax keyword \w+ (.*)", text) for word in line.split()}
    assert listed | {"vec", "mat"} == {*GRAMMAR, *OTHERS}
    assert f"<({'|'.join(CONTEXTUAL)})>" in text


def test_pygments_reads_every_file_as_the_compiler_does():
    for path in SOUND:
        source = source_of(path)
        tokens = list(KccLexer().get_tokens(source.text))
        assert not any(kind in Error for kind, _ in tokens), path
        own = lexer().tokens(source)
        assert [x for kind, x in tokens if kind in Number] == [x.text for x in own if x.type in ("INTEGER", "FLOAT")]
        assert sum(kind in Comment or kind in String.Doc for kind, _ in tokens) == sum(len(x.comments) for x in own)


def test_each_editor_names_files_that_exist_and_starts_the_server():
    extension = json.loads((EDITORS / "vscode" / "package.json").read_text())
    parts = extension["contributes"]
    for name in (extension["main"], parts["languages"][0]["configuration"], parts["grammars"][0]["path"]):
        assert (EDITORS / "vscode" / name).is_file()
    helix = tomllib.loads((EDITORS / "helix" / "languages.toml").read_text())
    assert helix["language-server"]["kcc"] == {"command": "kcc", "args": ["lsp"]}
