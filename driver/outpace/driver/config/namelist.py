"""The syntax of a Fortran namelist."""

import contextlib
import io
import re
import warnings
from collections import Counter

import f90nml

from outpace.driver.config.typography import plain, plain_outside_strings
from outpace.driver.config.unchecked import Draft
from outpace.driver.errors import InputError

_COMMENT_OR_STRING = re.compile(r"""[!#].*|"[^"\n]*"|'[^'\n]*'""")
_GROUP_START = re.compile(r"^[ \t]*[&$](?!end\b)(\w+)", re.M | re.I)


def is_namelist(text: str) -> bool:
    """Whether `text` opens a namelist group."""
    return re.search(r"^[ \t]*[&$]\w+_nml\b", plain(text), re.M | re.I) is not None


def parse_namelist(text: str, source: str) -> Draft:
    """The entries of a namelist, by group and in lower case."""
    entries, text = Draft(source), plain_outside_strings(text)
    _check_structure(text, entries)
    try:
        # The parser prints its state when it meets a character that it does not know.
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("error")
            parser = f90nml.Parser()
            parser.comment_tokens += "#"
            parser.global_start_index = 1
            groups = parser.reads(text + "\n")
    except Exception as error:
        detail = f": {error}" if str(error) else ""
        raise InputError(*entries.problems, f"{source}: not a valid namelist{detail}") from None
    if not groups:
        raise InputError(f"{source}: not a configuration: it has no namelist group")
    for group, values in groups.items():
        entries.values.setdefault(str(group), dict(values))
    return entries


def _check_structure(text: str, entries: Draft) -> None:
    """Report what the parser would drop or merge in silence."""
    bare = _COMMENT_OR_STRING.sub(lambda m: "" if m[0][0] in "!#" else "''", text).lower()
    if re.search(r"(?<![\d.])\d{5,}\s*\*|\([^()\n]{0,80}\d{5}", bare):
        raise InputError(f"{entries.source}: an index or a repeat count is far too large")
    _, *pieces = _GROUP_START.split(bare)
    for group, count in Counter(pieces[::2]).items():
        if count > 1:
            entries.notice(f"{group} is given {count} times; as in the Fortran, the first counts")
    for group, piece in zip(pieces[::2], pieces[1::2], strict=True):
        body, *after = re.split(r"/|[&$]end\b|\$", piece, maxsplit=1)
        if not after:
            raise InputError(f"{entries.source}: {group}: the group does not end with /")
        if not re.match(r"[\s,]*(\w+\s*(\([^()]*\)\s*)?=|\Z)", body):
            raise InputError(f"{entries.source}: {group}: expected name = value at its start")
        for name, count in Counter(re.findall(r"\b(\w+)\s*=", body)).items():
            if count > 1:
                entries.notice(f"{group}.{name} is given {count} times; the last value counts")
        if stray := re.search(r"\b(\w+)\s*=", after[0].split("&")[0]):
            entries.refuse((group, stray[1]), "stands after the / that ends the group")
