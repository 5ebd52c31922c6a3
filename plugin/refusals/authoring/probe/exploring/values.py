"""Suggests values for an argument: from earlier calls, its schema or a refusal, or ones that a person might use."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from refusals.authoring.probe.exploring.operations import Arguments, Operation, stems_of
from refusals.authoring.probe.exploring.recipes import KnownValue, key_of, nouns_of
from refusals.authoring.probe.exploring.shapes import Shape
from refusals.authoring.probe.harmless import OWN_URL, is_harmless
from refusals.authoring.probe.mutations import KeyPath, quoted_in

# The names that we make up. A number after one gives a call its own copy of a thing, on a tool that is already in use.
MADE_UP_NAME = r"\b(?:my_[a-z_]+?|demo|report|ada)"

_MAX_DEPTH = 7
_MAX_SIZE = 100
_MAX_HINTS = 6
_TABLE = [["name", "city", "amount"], ["Ada", "London", 3], ["Grace", "New York", 5]]
# An argument that is an address gets only these values, whatever its schema or a reply suggests.
_ADDRESSES = {
    **dict.fromkeys(stems_of("url uri href link endpoint webhook callback proxy"), OWN_URL),
    **dict.fromkeys(stems_of("host hostname server domain ip ipv"), "127.0.0.1:${port}"),
    "port": "${port}",
}
_FILE_WORDS = set(stems_of("path file filename filepath source destination"))
_FOLDER_WORDS = set(stems_of("dir directory folder root cwd"))
# By a word of the argument's name or of its `format`.
_USUAL_TEXTS = {
    "email": "ada@example.org",
    "time": "2099-01-31T09:30:00Z",
    "date": "2099-01-31",
    "uuid": "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b",
    "password": "Correct-horse-7",
    "phone": "+12025550123",
    "timezone": "Europe/London",
    "currency": "EUR",
    "country": "GB",
    "language": "en",
    "color": "#336699",
    "match": '"1"',
    **dict.fromkeys(("text", "content", "message", "description", "body", "title", "comment"), "Hello"),
}
_USUAL_BY_STEM = {stems_of(word)[0]: text for word, text in _USUAL_TEXTS.items()}
_OTHER_TEXTS = ("demo", "1", "ABC", "A1", "1.0.0", "my-demo", "12345", "*")
_EXTENSION = re.compile(r"(?<![\w.])\.[a-z][a-z0-9]{1,4}\b")
_LISTED_WORDS = re.compile(r"[\w.-]+(?:(?:, | ?\| ?|,? or )[\w.-]+)+")
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,9}\b")


def address_for(key: str, shape: Shape | None = None) -> str | None:
    """Return our own address, if the argument's name or format says that it is one."""
    words = stems_of(key)[-1:] + stems_of(shape.text("format") if shape else "")
    return next((_ADDRESSES[word] for word in words if word in _ADDRESSES), None)


class ValueMaker:
    """Makes the arguments of one operation.

    `known` are the values of the steps that run before it, and `learnt` those that have worked anywhere. `folder` is
    put before a file's name.
    """

    def __init__(
        self, operation: Operation, known: Sequence[KnownValue], learnt: Sequence[KnownValue], folder: str
    ) -> None:
        self.operation = operation
        self._known = known
        self._learnt = learnt
        self._folder = folder

    def first_arguments(self) -> Arguments:
        """Return the likeliest value of each required argument."""
        return dict(self._built(self.operation.shape, ()))

    def shape_at(self, path: KeyPath) -> Shape | None:
        """Return the shape of the argument at `path`, or None if the schema does not have it."""
        shape: Shape | None = self.operation.shape
        for item in path:
            if shape is not None:
                shape = shape.items if isinstance(item, int) else shape.properties.get(item)
        return shape

    def candidates(self, path: KeyPath, hints: Iterable[Any] = ()) -> list[Any]:
        """Return at least one value for the argument at `path`, the likeliest first. `hints` come before all others."""
        shape = self.shape_at(path) or self.operation.shape.items
        address = address_for(key_of(path), shape)
        if address and shape.type in ("string", "integer"):
            return [address]
        found: list[Any] = []
        for value in self._suggestions(shape, path, hints):
            if value not in found and self._may_send(value, path):
                found.append(value)
        return found or ["demo"]

    def hints_in(self, message: str, sent: Any) -> list[Any]:
        """Return what a refusal offers in place of the value that was sent."""
        if isinstance(sent, bool):
            return []
        if not isinstance(sent, str):
            return [int(number) for number in _NUMBER.findall(message)]
        stem = sent.rpartition(".")[0] or sent
        extensions = _EXTENSION.findall(message)
        listed = [word for found in _LISTED_WORDS.findall(message) for word in re.findall(r"\w[\w-]*", found)]
        quoted = quoted_in(message)[:_MAX_HINTS]
        # The refusal may be about a part of the value only.
        parts = [text for text in quoted if text != sent and text in sent]
        mended = [sent.replace(part, text) for part in parts[:1] for text in reversed(quoted) if text != part]
        return [*(stem + ending for ending in extensions[:2]), *mended, *(quoted or listed[:_MAX_HINTS])]

    def comes_from_the_setup(self, path: KeyPath, value: Any) -> bool:
        """Tell whether an earlier step has sent or got this value under the same name."""
        nouns = nouns_of(self.operation, path)
        return any(known.value == value and known.fit(key_of(path), nouns) > 1 for known in self._known)

    def _may_send(self, value: Any, path: KeyPath) -> bool:
        if isinstance(value, dict):
            return is_harmless(list(value)) and all(self._may_send(item, (*path, key)) for key, item in value.items())
        if isinstance(value, list):
            return all(self._may_send(item, path) for item in value)
        key = key_of(path)
        is_saved = any(known.is_saved and known.value == value for known in self._known)
        if value == address_for(key, self.shape_at(path)) or (is_saved and not address_for(key)):
            return True
        if self._folder and isinstance(value, str) and not (_FILE_WORDS | _FOLDER_WORDS).isdisjoint(stems_of(key)):
            return value.startswith("${tmp}") and is_harmless(value)
        return address_for(key) is None and is_harmless(value)

    def _suggestions(self, shape: Shape, path: KeyPath, hints: Iterable[Any]) -> Iterator[Any]:
        if shape.choices:
            yield from shape.choices
        elif shape.type == "object":
            yield self._built(shape, path)
            yield from shape.examples
            yield self._built(shape, path, with_optional=True)
        elif shape.type == "array":
            yield from self._lists(shape, path)
        elif shape.type == "boolean":
            yield from (True, False)
        else:
            yield from hints
            yield from self._scalars(shape, path)

    def _built(self, shape: Shape, path: KeyPath, *, with_optional: bool = False) -> Any:
        if len(path) >= _MAX_DEPTH:
            return {}
        names = shape.required
        if with_optional:
            scalars = {name for name, inner in shape.properties.items() if inner.type not in ("object", "array")}
            names = [name for name in shape.properties if name in names or name in scalars]
        return {name: self.candidates((*path, name))[0] for name in names}

    def _lists(self, shape: Shape, path: KeyPath) -> Iterator[Any]:
        yield from shape.examples
        if shape.items.type == "array" and shape.items.items.type == "string":
            yield _TABLE
        if len(path) < _MAX_DEPTH:
            count = min(max(int(shape.number("minItems", 1)), 1), _MAX_SIZE)
            yield (self.candidates((*path, 0)) * count)[:count]
        yield []

    def _scalars(self, shape: Shape, path: KeyPath) -> Iterator[Any]:
        key = key_of(path)
        nouns = nouns_of(self.operation, path)
        is_text = shape.type == "string"
        # A path or a query takes a number as text.
        suitable = [known for known in self._known if known.is_text == is_text or path[0] in ("path", "query")]
        by_fit = {fit: [known.value for known in suitable if known.fit(key, nouns) == fit] for fit in range(4)}
        yield from by_fit[3] + by_fit[2]
        yield from (known.value for known in self._learnt if known.key == key and known.is_text == is_text)
        yield from shape.examples
        if is_text:
            made_up = [text for text in self._made_up_texts(shape, key, nouns) if shape.fits_pattern(text)]
            yield from quoted_in(shape.text("description"))[:3]
            yield from made_up[:1] + by_fit[1][:3] + made_up[1:3] + by_fit[0][:4]
        else:
            lowest = max(shape.number("minimum", -math.inf), shape.number("exclusiveMinimum", -math.inf) + 1)
            highest = shape.number("maximum", math.inf)
            yield from (min(max(number, lowest), highest) for number in (1, 2, 0, 10))
            yield from by_fit[1][:3]

    def _made_up_texts(self, shape: Shape, key: str, nouns: list[str]) -> Iterator[str]:
        words = [*stems_of(shape.text("format"))[::-1], *stems_of(key)[::-1]]
        yield from (_USUAL_BY_STEM[word] for word in words if word in _USUAL_BY_STEM)
        if not _FILE_WORDS.isdisjoint(words):
            endings = _EXTENSION.findall(shape.text("description")) or [".txt"]
            yield from (f"{self._folder}report{endings[0]}", f"${{tmp}}/demo{endings[0]}", "${tmp}")
        if not _FOLDER_WORDS.isdisjoint(words):
            yield from ("${tmp}", f"{self._folder}demo")
        shortest = min(int(shape.number("minLength", 0)), _MAX_SIZE)
        for text in ("_".join(["my", *(nouns or ["name"])[-1:]]), *_OTHER_TEXTS, *_USUAL_TEXTS.values()):
            if len(text) <= shape.number("maxLength", math.inf):
                yield text.ljust(shortest, text[-1])
