"""Small text files, as people save them."""

import codecs
from pathlib import Path

from outpace.driver.errors import InputError

MAX_BYTES = 1_000_000

#: Characters that editors and web pages put in place of a plain space, quote or minus.
_LOOKALIKES = str.maketrans(
    {"\u00a0": " ", "\u2212": "-", "\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}
    | dict.fromkeys("\u200b\ufeff\x1a")
)


def read_text(path: Path) -> str:
    """The text of a small file in UTF-8, UTF-16 or Windows-1252, with plain line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than 1 MB, so not a configuration")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n").translate(_LOOKALIKES)
