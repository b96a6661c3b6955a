"""The text form of an FMS `diag_table`, read into the keys of its YAML form."""

import re
from typing import Any

from outpace.driver.config.typography import plain
from outpace.driver.errors import InputError, suggestion

_TOKEN = re.compile(r"""[#!].*|"[^"]*"|'[^']*'|["']|[^\s,"'#!]+""")
_INTEGER = re.compile(r"[-+]?\d{1,9}")
_KINDS = {"1": "r8", "2": "r4", "4": "i2", "8": "i1"}

_FILE_LINE = '"name", frequency, "its unit", 1, "unit of time", "name of the time axis"'
_FIELD_LINE = '"module", "field", "output name", "file", "all", reduction, "region", packing'


def parse_table(text: str, source: str) -> tuple[dict[str, Any], dict[tuple[int, ...], int]]:
    """The table's values, and the line of each file and field, by its place among them."""
    numbered = enumerate(plain(text).split("\n"), 1)
    lines = [(number, line.strip()) for number, line in numbered if line.strip()[:1] not in "#!"]
    table: dict[str, Any] = {"diag_files": []}
    if lines and not _is_date(lines[0][1]):
        table["title"] = lines.pop(0)[1].strip("\"'")
        if not lines or not _is_date(lines[0][1]):
            place = f"{source}, line {lines[0][0]}" if lines else source
            raise InputError(f"{place}: expected the base date after the title, as in 0 0 0 0 0 0")
    if lines:
        table["base_date"] = " ".join(_words(lines.pop(0)[1]))

    problems, fields, places = [], [], dict[tuple[int, ...], int]()
    files = table["diag_files"]
    for number, line in lines:
        try:
            words = _words(line)
            if len(words) > 1 and _INTEGER.fullmatch(words[1]):
                places[len(files),] = number
                files.append(_file(words))
            elif words:
                fields.append((number, *_field(words)))
        except ValueError as error:
            problems.append(f"{source}, line {number}: {error}")
    names = [file["file_name"] for file in files]
    for number, name, field in fields:
        if name in names:
            index = names.index(name)
            places[index, len(files[index]["varlist"])] = number
            files[index]["varlist"].append(field)
        elif name != "null" and not problems:
            hint = suggestion(name, names)
            raise InputError(f"{source}, line {number}: no line defines the file {name}{hint}")
    if problems:
        raise InputError(*problems)
    return table, places


def _is_date(line: str) -> bool:
    return re.fullmatch(r"(?:\d+[\s,]+){5}\d+[\s,]*(?:[#!].*)?", line) is not None


def _words(line: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(line) if token[0] not in "#!"]
    if '"' in tokens or "'" in tokens:
        raise ValueError("a quote is not closed")
    return [token.strip("\"' \t") for token in tokens]


def _file(words: list[str]) -> dict[str, Any]:
    if not 6 <= len(words) <= 12:
        raise ValueError(f"a file's line is {_FILE_LINE}")
    name, count, unit, form, time_units, time_name, *more = words
    if form != "1":
        raise ValueError(f"the format is {form}, but only 1, netCDF, exists")
    file = {"file_name": name, "freq": f"{count} {unit}", "time_units": time_units}
    parts = {"new_file_freq": more[:2], "start_time": more[2:3], "file_duration": more[3:5]}
    parts["filename_time"] = more[5:]
    timing = {key: " ".join(part) for key, part in parts.items() if part}
    return file | timing | {"unlimdim": time_name, "varlist": []}


def _field(words: list[str]) -> tuple[str, dict[str, Any]]:
    if len(words) != 8:
        raise ValueError(f"has {len(words)} items; a field's line is {_FIELD_LINE}")
    module, name, output_name, file, _, reduction, region, packing = words
    if packing not in _KINDS:
        raise ValueError(f"the packing is {packing}, not 1 (float64), 2 (float32), 4 or 8")
    field = {"module": module, "var_name": name, "output_name": output_name}
    field |= {"reduction": reduction, "kind": _KINDS[packing]}
    return file, field | ({} if region.lower() == "none" else {"region": region})
