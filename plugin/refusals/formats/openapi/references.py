"""Follows the `$ref`s of an OpenAPI document, within it and into other local files."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from refusals.formats.documents import Document, LocatedObject, load_document
from refusals.model.diagnostics import Problem, warning

_URL_OR_ABSOLUTE_PATH = re.compile(r"[A-Za-z][\w+.-]*:|/")


class ReferenceResolver:
    """Resolves references for one document, and adds a warning to it for each one that leads nowhere."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._empty = LocatedObject({}, document, {})
        self._data_by_path = {Path(os.path.abspath(document.path)): document.data}
        # Each reference gives the same object every time, because callers tell objects apart by identity.
        self._combined: dict[int, LocatedObject] = {}
        self._reported: set[tuple[str, str]] = set()

    def resolve(self, value: Any) -> LocatedObject:
        """Return the object that `value` is or refers to, with the keys beside each `$ref` added.

        Anything else, and a cycle, gives an empty object.
        """
        followed: dict[int, LocatedObject] = {}
        while isinstance(value, LocatedObject) and isinstance(value.get("$ref"), str):
            if id(value) in followed:
                return self._empty
            followed[id(value)] = value
            value = self._target_of(value)
        target = value if isinstance(value, LocatedObject) else self._empty
        for identity, reference in reversed(followed.items()):
            if identity not in self._combined:
                self._combined[identity] = _with_siblings(target, reference)
            target = self._combined[identity]
        return target

    def _target_of(self, reference: LocatedObject) -> Any:
        file, _, pointer = reference["$ref"].partition("#")
        root = reference.document.data
        if file:
            root = self._data_of_file(unquote(file), reference.document)
        target = _follow_pointer(root, pointer)
        if target is None:
            self._report_dangling(reference)
        return target

    def _data_of_file(self, file: str, referrer: Document) -> Any:
        """Return the content of a file that is named by a relative path, or None if it cannot be read."""
        if _URL_OR_ABSOLUTE_PATH.match(file) or not file.isprintable():
            return None
        path = Path(os.path.abspath(referrer.path.parent / file))
        if path not in self._data_by_path:
            try:
                self._data_by_path[path] = load_document(path).data
            except Problem:
                self._data_by_path[path] = None
        return self._data_by_path[path]

    def _report_dangling(self, reference: LocatedObject) -> None:
        written = reference["$ref"]
        identity = (reference.document.file, written)
        if identity in self._reported:
            return
        self._reported.add(identity)
        message = f'"{written}" leads to nothing that can be read, so its errors are left out'
        fix = "correct the reference, or bundle the document into one file. No URL is fetched."
        self._document.warnings.append(warning("invalid_value", reference.where("$ref"), message, fix))


def _with_siblings(target: LocatedObject, reference: LocatedObject) -> LocatedObject:
    """Return the target with the keys beside the `$ref`. They replace its own, but add to `properties` and `allOf`."""
    if len(reference) == 1:
        return target
    combined = _overlaid(target, reference)
    del combined["$ref"]
    if all(isinstance(part.get("properties"), LocatedObject) for part in (target, reference)):
        combined["properties"] = _overlaid(target["properties"], reference["properties"])
    if all(isinstance(part.get("allOf"), list) for part in (target, reference)):
        combined["allOf"] = target["allOf"] + reference["allOf"]
    return combined


def _overlaid(lower: LocatedObject, upper: LocatedObject) -> LocatedObject:
    positions = lower.positions
    if upper.document is lower.document:
        positions = positions | upper.positions
    return LocatedObject(lower | upper, lower.document, positions)


def _follow_pointer(root: Any, pointer: str) -> Any:
    """Return the value that a JSON Pointer such as `/paths/~1docs` names, or None."""
    if pointer and not pointer.startswith("/"):
        return None
    value = root
    for part in unquote(pointer).split("/")[1:]:
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict):
            return None
        value = value.get(part.replace("~1", "/").replace("~0", "~"))
    return value
