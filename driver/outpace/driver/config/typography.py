"""What editors and web pages put in place of a plain space, quote or minus.

These count as the plain character where they are syntax. Inside a string they stay as typed.
"""

import re

#: For `str.translate`; it keeps every character in its place.
PLAIN = str.maketrans(
    {"\u00a0": " ", "\u2212": "-", "\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}
)

_INVISIBLE = "[\u200b\ufeff\x1a]+"
_INVISIBLE_BESIDE_A_WORD = re.compile(
    rf"(?<![^\s:,=\[{{]){_INVISIBLE}|{_INVISIBLE}(?![^\s:,=\]}}])"
)


def _quoted(quote: str, curly: str) -> str:
    """A string in plain quotes, or else one that ends at the first quote that ends a word."""
    ends_word = r"(?=[^\S\n]*(?:[\n\0,:/\]}#!]|\Z)|\s+(?:[&$\"'\u2018\u201c]|\w+\s*=))"
    escape = r"\\." if quote == '"' else "''"
    return (
        rf"{quote}(?:{escape}|[^{quote}])*+{quote}{ends_word}"
        rf"|[{quote}{curly}].*?[{quote}{curly}]{ends_word}"
    )


QUOTED = re.compile(_quoted("'", "\u2018\u2019") + "|" + _quoted('"', "\u201c\u201d"))
_FORTRAN_PIECE = re.compile(rf"[!#].*|(?P<string>{QUOTED.pattern})|[^ -~\n]")


def plain(text: str) -> str:
    """A key, a number or a time in plain characters."""
    return re.sub(_INVISIBLE, "", text).translate(PLAIN)


def without_stray_marks(text: str) -> str:
    """Without the invisible marks that pasting and joining files leave between words."""
    return _INVISIBLE_BESIDE_A_WORD.sub("", text)


def plain_outside_strings(text: str) -> str:
    """A namelist with plain syntax."""

    def respelled(piece: re.Match[str]) -> str:
        if string := piece["string"]:
            return plain(string[0]) + string[1:-1] + plain(string[-1])
        return plain(piece[0])

    return _FORTRAN_PIECE.sub(respelled, text)
