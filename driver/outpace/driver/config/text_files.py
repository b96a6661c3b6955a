"""Small text files, as people save them."""

from pathlib import Path

import charset_normalizer

from outpace.driver.errors import InputError

MAX_BYTES = 1_000_000

#: The last has a character for every byte, so a comment in any other encoding does no harm.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "mac_roman"]


def read_text(path: Path) -> str:
    """The text of a small file in UTF-8, UTF-16 or Windows-1252, with plain line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than 1 MB, so not a configuration")
    # A configuration is no prose: judged by its looks, even UTF-8 is misread. With no sample to
    # judge, the first encoding that fits all the bytes wins.
    match = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=0,
        threshold=float("inf"),
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path}: not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")
