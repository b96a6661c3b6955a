"""Numbers and logicals, as YAML and Fortran spell them."""

import re
from typing import Any

from outpace.driver.config.typography import plain

INTEGER = re.compile(r"[-+]?(?:0|[1-9]\d{0,30}(?:_\d{3})*)\Z", re.ASCII)
REAL = re.compile(r"[-+]?(?:(?:\d+\.\d*|\.\d+)(?:[ed][-+]?\d+)?|\d+[ed][-+]?\d+)\Z", re.I | re.A)
TRUE = re.compile(r"(?:true|yes|on|\.(?:t|tr|tru|true)\.?)\Z", re.I)
FALSE = re.compile(r"(?:false|no|off|\.(?:f|fa|fal|fals|false)\.?)\Z", re.I)


def scalar(value: Any) -> Any:
    """The number or logical that a string spells, in YAML or in Fortran; else `value` itself."""
    if not isinstance(value, str):
        return value
    text = plain(value).strip()
    if INTEGER.match(text):
        return int(text)
    if REAL.match(text):
        return float(text.lower().replace("d", "e"))
    if TRUE.match(text) or FALSE.match(text):
        return bool(TRUE.match(text))
    return value
