"""A Pygments lexer, which is installed under the name `kcc`."""

from __future__ import annotations

from typing import ClassVar

from pygments.lexer import RegexLexer, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

# Listed here, since Pygments imports every plug-in that is installed, and the compiler is slow to import.
KEYWORDS = "import let var shared if else for in while break continue return mut nograd indexed"
DECLARATIONS = "const type struct bundle fn kernel"
LITERALS = "true false"
TYPES = r"bool|[iu](?:8|16|32|64)|f(?:16|32|64)|bf16|[di]?vec[234]|d?mat[234]|vec|mat|tile(?=\s*<)"
CONTEXTUAL = (
    r'(?<=" )as|program(?=\s+\w+\s*[(<]|\s*\(\s*\w+\s*:)|(?<=[\w)\]] )(?<!let )(?<!var )(?<!in )step(?= +[-\w(])'
    r"|(?<=in )threads(?=\s*\()|(?<=\) )yields|yield(?= +[-~!(\[]?\w)"
)


class KccLexer(RegexLexer):
    name = "kcc"
    aliases = ("kcc",)
    filenames = ("*.k",)
    mimetypes = ("text/x-kcc",)

    tokens: ClassVar = {
        "root": [
            (r"\s+", Whitespace),
            (r"///(?!/).*", String.Doc),
            (r"//.*", Comment.Single),
            (r"/\*[\s\S]*?(?:\*/|\Z)", Comment.Multiline),
            (r'"(?:[^"\\\n]|\\.)*"', String),
            (r"(?<![\w)\]])@\w+", Name.Decorator),
            (r"(?:(?<=\bfn )|(?<=\bkernel )|(?<=\bprogram ))\w+(?=\s*[(<])", Name.Function),
            (r"(?:(?<=\bstruct )|(?<=\bbundle )|(?<=\btype ))\w+", Name.Class),
            (words(DECLARATIONS.split(), suffix=r"\b"), Keyword.Declaration),
            (words(KEYWORDS.split(), suffix=r"\b"), Keyword),
            (words(LITERALS.split(), suffix=r"\b"), Keyword.Constant),
            (rf"(?:{CONTEXTUAL})\b", Keyword),
            (rf"(?:{TYPES})\b", Keyword.Type),
            (r"(?:PI|INF|NAN)\b", Name.Constant),
            (r"0[xX][\da-fA-F]+(?:\.[\da-fA-F]*)?[pP][+-]?\d+", Number.Float),
            (r"0[xX][\da-fA-F_]+|0[bB][01_]+", Number.Integer),
            (r"(?:\d[\d_]*\.(?!\.)[\d_]*|\.\d[\d_]*)(?:[eE][+-]?\d+)?|\d[\d_]*[eE][+-]?\d+", Number.Float),
            (r"\d[\d_]*", Number.Integer),
            (r"(?:\w|[^\x00-\x7f\s])+", Name),
            (r"\.\.|[-+*/%@&|^~!<>=?]", Operator),
            (r"[(){}\[\],;:.]", Punctuation),
        ]
    }
