"""Pydantic's findings, in the words and under the keys of the user's file."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from outpace.driver.config.scalars import scalar
from outpace.driver.config.unchecked import Draft, Key, advice, spelled
from outpace.driver.errors import suggestion

B = TypeVar("B", bound=BaseModel)


def checked_block(kind: type[B], given: dict[str, Any], draft: Draft, key: Key) -> B | None:
    """The options at `key`, which `Config` does not know; or None, with their faults recorded."""
    texts = [name for name, field in kind.model_fields.items() if field.annotation is str]
    values = {name: value if name in texts else scalar(value) for name, value in given.items()}
    try:
        block = kind.model_validate(values)
    except ValidationError as failure:
        for error in failure.errors(include_url=False):
            inside = error | {"loc": (*key, *error["loc"])}
            record(draft, inside, lambda wrong: suggestion(wrong[-1], kind.model_fields))
        return None
    refuse_logicals_as_numbers(values, block, draft, key)
    return block


def record(draft: Draft, error: ErrorDetails, hint: Callable[[Key], str]) -> Key:
    """Record one of pydantic's errors, and give the key at fault. `hint` is for an unknown key."""
    key = tuple(map(str, error["loc"]))
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        message = f"unknown key{hint(key)}"
    elif error["type"] == "missing":
        message = "must be set" if not key[-1].isdigit() else "is missing"
    elif error["type"] == "value_error":
        # A check across the options of a block starts with the name of the one to change.
        first_word = message.partition(" ")[0]
        if isinstance(error["input"], dict) and first_word in error["input"]:
            key = (*key, first_word)
        message = re.sub(rf"^{re.escape(key[-1])} (= )?", "", message) if key else message
    elif error["type"] == "literal_error":
        choices = error["ctx"]["expected"]
        message = f"{spelled(error['input'])} is not implemented; choose {choices}"
        message += advice(error["input"], draft.instead)
    elif error["type"] in ("model_type", "dataclass_type"):
        message = f"expected a block of keys, not {spelled(error['input'])}"
    else:
        message = re.sub(r"^\w+ should", "should", message).replace("valid tuple", "list")
        message = f"{message}, but it is {spelled(error['input'])}"
    draft.refuse(key, message)
    return key


def refuse_logicals_as_numbers(given: Any, read: Any, draft: Draft, key: Key = ()) -> None:
    """Pydantic takes `true` for 1, which no one who writes `n_split: true` means."""
    for wrong in _logicals_read_as_numbers(given, read, key):
        draft.refuse(wrong, "should be a number, not true or false")


def _logicals_read_as_numbers(given: Any, read: Any, key: Key) -> Iterator[Key]:
    if dataclasses.is_dataclass(read):
        read = vars(read)
    if isinstance(given, bool) and type(read) in (int, float):
        yield key
    elif isinstance(given, dict) and isinstance(read, BaseModel | dict):
        items = dict(read)
        for name, value in given.items():
            yield from _logicals_read_as_numbers(value, items.get(name), (*key, name))
    elif isinstance(given, list) and isinstance(read, tuple):
        for index, (value, item) in enumerate(zip(given, read, strict=False)):
            yield from _logicals_read_as_numbers(value, item, (*key, str(index)))
