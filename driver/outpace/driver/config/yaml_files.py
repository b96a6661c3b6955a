"""Reading and writing YAML."""

import re
from datetime import datetime
from typing import Any, ClassVar

import yaml

from outpace.driver.config.scalars import FALSE, INTEGER, REAL, TRUE, scalar
from outpace.driver.config.typography import PLAIN, QUOTED, plain, without_stray_marks
from outpace.driver.errors import InputError

MAX_DEPTH = 20
MAX_NODES = 20_000

_NULL = re.compile(r"(?:~|null|)\Z", re.I)
#: YAML allows tabs between tokens, which PyYAML does not.
_TABS = re.compile(r"(?<=\S)[ \t]+|^[ \t]+(?=[#\0]|$)", re.M)


class _Loader(yaml.SafeLoader):
    """Safe YAML without its traps: `1e-6` is a number, `012` is not 10, and `1:30` is not 90.

    The scanner finds the syntax through `peek`, which shows it tabs and typographic characters as
    plain ones. It copies the strings from the text itself, so those stay as typed.
    """

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._plain = _TABS.sub(lambda gap: " " * len(gap[0]), self.buffer.translate(PLAIN))
        self._in_quotes = range(0)
        self._depth = 0
        self._nodes = 0

    def peek(self, index: int = 0) -> str:
        place = self.pointer + index
        return (self.buffer if place in self._in_quotes else self._plain)[place]

    def scan_flow_scalar(self, style: str) -> Any:
        quoted = QUOTED.match(self.buffer, self.pointer)
        self._in_quotes = range(quoted.start() + 1, quoted.end() - 1) if quoted else range(0)
        return super().scan_flow_scalar(style)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        return super().resolve(kind, value and plain(value), implicit)

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        self._nodes += 1
        if self._depth > MAX_DEPTH or self._nodes > MAX_NODES:
            raise yaml.YAMLError("too long or too deeply nested for a configuration")
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", _NULL, None)
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile(r"<<\Z"), None)
for _pattern in (INTEGER, REAL, TRUE, FALSE):
    _Loader.add_implicit_resolver("!scalar", _pattern, None)
_Loader.add_constructor("!scalar", lambda _, node: scalar(node.value))


def parse_yaml(text: str, source: str, problems: list[str]) -> Any:
    """The one document in `text`. Duplicate keys go to `problems`; worse faults are raised."""
    try:
        loader = _Loader(without_stray_marks(text))
        node = loader.get_single_node()
        if node is None:
            return None
        problems.extend(f"{source}: {duplicate}" for duplicate in _duplicate_keys(node))
        return _unshared(loader.construct_document(node))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f", line {mark.line + 1}" if mark else ""
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        words = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(f"{source}{place}: not valid YAML: {words}{hint}") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None


def _duplicate_keys(root: yaml.Node) -> list[str]:
    """Walk the document with its aliases expanded, which also bounds that expansion."""
    found = []
    pending: list[tuple[yaml.Node, tuple[str, ...]]] = [(root, ())]
    for visited, (node, path) in enumerate(pending):
        if len(pending) > MAX_NODES or visited > MAX_NODES or len(path) > MAX_DEPTH:
            raise yaml.YAMLError("its aliases expand too far for a configuration")
        if isinstance(node, yaml.SequenceNode):
            pending.extend((item, (*path, str(n))) for n, item in enumerate(node.value))
        elif isinstance(node, yaml.MappingNode):
            lines: dict[str, int] = {}
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise yaml.YAMLError(f"the key on line {key.start_mark.line + 1} is no name")
                name = plain(key.value)
                inner, line = (*path, name), key.start_mark.line + 1
                if name in lines:
                    found.append(
                        f"{'.'.join(inner)}: given twice, on lines {lines[name]} and {line}"
                    )
                lines[name] = line
                pending.append((value, inner))
    return found


def _unshared(value: Any) -> Any:
    """A copy with string keys, in which a change to one alias leaves the others alone."""
    if isinstance(value, dict):
        return {plain(str(key)): _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value


class _Dumper(yaml.SafeDumper):
    """Quotes every string that `_Loader` would take for something else."""


_Dumper.add_implicit_resolver("!scalar", REAL, None)
_Dumper.add_implicit_resolver("!scalar", TRUE, None)
_Dumper.add_implicit_resolver("!scalar", FALSE, None)
_Dumper.add_implicit_resolver("!typed", re.compile(f".*[{''.join(map(chr, PLAIN))}]"), None)


def to_yaml(values: dict[str, Any]) -> str:
    """YAML that `parse_yaml` reads back as `values`."""
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def as_timestamp(text: str) -> datetime | str:
    """A time in the form that YAML writes as a timestamp, where its calendar has that day."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return text
