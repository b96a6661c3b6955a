"""Small text files, as people save them."""

from pathlib import Path

from outpace.driver.errors import InputError
from outpace.util.files.reading import decoded

MAX_BYTES = 1_000_000


def read_text(path: Path) -> str:
    """The text of a small file in UTF-8, UTF-16 or Windows-1252, with plain line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than 1 MB, so not a configuration")
    if (text := decoded(data)) is None:
        raise InputError(f"{path}: not a text file")
    return text
