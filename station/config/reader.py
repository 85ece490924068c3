"""From YAML nodes to typed sections, noting every mistake with its key and line instead of stopping at the first."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import msgspec
import yaml

from station.config.values import READABLE, resolve_path
from station.errors import StationError

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", Path: "a path"}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


class Mistake(NamedTuple):
    line: int
    key: str
    problem: str


class _Unusable(Exception):
    """A value has a mistake, already noted, so whatever holds it cannot be built."""


class Reader:
    """The type of a key decides how its text is read: `id: 007` is the text 007, and `id: no` is not false."""

    def __init__(self, folder: Path, trials: Mapping[type, Callable[[Any], object]] | None) -> None:
        """With `trials`, input files are opened, and sections of those types are put to the given test."""
        self.mistakes: list[Mistake] = []
        self._folder = folder
        self._trials = trials

    def read(self, node: yaml.Node, kind: Any, key: str = "", line: int = 1) -> Any:
        """The value, or None with at least one more mistake. `line` is that of the key."""
        try:
            return self._value(node, kind, key, line)
        except _Unusable:
            return None

    def _refuse(self, line: int, key: str, problem: str) -> _Unusable:
        self.mistakes.append(Mistake(line, key, problem))
        return _Unusable()

    def _value(self, node: yaml.Node, kind: Any, key: str, line: int) -> Any:
        choices = list(get_args(kind)) if get_origin(kind) in (Union, UnionType) else [kind]
        optional = NoneType in choices
        choices = [choice for choice in choices if choice is not NoneType]
        first = choices[0]
        if isinstance(first, type) and issubclass(first, msgspec.Struct):
            if optional and _is_null(node) and node.value:  # a heading alone gives defaults, but `null` gives none
                return None
            return self._section(self._members(node, key, line), choices, key, line)
        if get_origin(first) is dict:
            name_kind, value_kind = get_args(first)
            return {
                self.read(name, name_kind, key, _line(name)): self.read(value, value_kind, f"{key}.{text}", _line(name))
                for text, (name, value) in self._members(node, key, line).items()
            }
        if get_origin(first) is tuple:
            if not isinstance(node, yaml.SequenceNode) and not _is_null(node):
                raise self._refuse(line, key, "must be a list")
            items = enumerate([] if _is_null(node) else node.value)
            return tuple(self.read(item, get_args(first)[0], f"{key}[{index}]", _line(item)) for index, item in items)
        if optional and _is_null(node):
            return None
        return self._scalar(node, choices, key, line)

    def _members(self, node: yaml.Node, key: str, line: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if _is_null(node):
            return {}
        if not isinstance(node, yaml.MappingNode) or any(not isinstance(name.value, str) for name, _ in node.value):
            raise self._refuse(line, key, "must hold `key: value` lines, with a space after each colon")
        members: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for name, value in node.value:
            if name.value in members:
                earlier = _line(members[name.value][0])
                self._refuse(_line(name), _join(key, name.value), f"is given twice, first on line {earlier}")
            else:
                members[name.value] = name, value
        return members

    def _section(self, members: dict[str, tuple[yaml.Node, yaml.Node]], choices: list[Any], key: str, line: int) -> Any:
        section = self._choose(members, choices, key, line)
        fields = {field.name: field for field in msgspec.structs.fields(section)}
        values, usable = {}, True
        for text, (name, value) in members.items():
            if text in fields:
                before = len(self.mistakes)
                values[text] = self.read(value, fields[text].type, _join(key, text), _line(name))
                usable &= len(self.mistakes) == before
            else:
                close = get_close_matches(text.lower(), fields, n=1)
                hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(fields)}"
                self._refuse(_line(name), _join(key, text), f"is an unknown key; {hint}")
        for field in fields.values():
            if field.required and field.name not in members:
                self._refuse(line, _join(key, field.name), "is missing")
                usable = False
        if not usable:
            raise _Unusable
        try:
            built = section(**values)
            if self._trials and section in self._trials:
                self._trials[section](built)
        except (ValueError, StationError) as error:
            raise self._refuse(line, key, str(error)) from error
        return built

    def _choose(self, members: dict[str, tuple[yaml.Node, yaml.Node]], choices: list[Any], key: str, line: int) -> Any:
        """Of several kinds of section, the one that its tag names. The tag is taken out of the members."""
        tag_field = choices[0].__struct_config__.tag_field
        if tag_field is None:
            return choices[0]
        tagged = {choice.__struct_config__.tag: choice for choice in choices}
        if tag_field not in members:
            raise self._refuse(line, _join(key, tag_field), f"is missing; it must be one of: {', '.join(tagged)}")
        name, value = members.pop(tag_field)
        return tagged[self._scalar(value, [Literal[tuple(tagged)]], _join(key, tag_field), _line(name))]

    def _scalar(self, node: yaml.Node, choices: list[Any], key: str, line: int) -> Any:
        wanted = " or ".join(_describe(choice) for choice in choices)
        if not isinstance(node, yaml.ScalarNode) or _is_null(node) or not node.value or "\0" in node.value:
            raise self._refuse(line, key, f"must be {wanted}")
        text: str = node.value
        kind, *notes = get_args(choices[0]) if get_origin(choices[0]) is Annotated else choices[:1]
        if kind is Path:
            return self._path(text, READABLE in notes, key, line)
        if bool in choices and node.tag.endswith(":bool"):
            return text.lower() in ("true", "yes", "on")
        if len(choices) > 1 and str in choices:
            return text
        try:
            return msgspec.convert(kind(text) if kind in (int, float) else text, choices[0], strict=False)
        except ValueError as error:
            raise self._refuse(line, key, f"is {text!r}, but must be {wanted}") from error

    def _path(self, text: str, must_be_readable: bool, key: str, line: int) -> Path:
        path = resolve_path(text, self._folder)
        # A systemd credential exists only while its unit runs, so its folder may rightly be absent.
        if must_be_readable and self._trials is not None and (path.parent.exists() or "credential:" not in text):
            try:
                path.open("rb").close()
            except OSError as error:
                raise self._refuse(line, key, f"{path} cannot be read: {error.strerror}") from error
        return path


def _describe(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return f"one of: {', '.join(get_args(kind))}"
    if get_origin(kind) is not Annotated:
        return _KINDS[kind]
    plain, meta = get_args(kind)
    bounds = [f"{words} {getattr(meta, name)}" for name, words in _BOUNDS.items() if getattr(meta, name) is not None]
    return meta.description or f"{_KINDS[plain]}, {' and '.join(bounds)}"


def _is_null(node: yaml.Node) -> bool:
    return node.tag.endswith(":null")


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _join(section: str, name: str) -> str:
    return f"{section}.{name}" if section else name
