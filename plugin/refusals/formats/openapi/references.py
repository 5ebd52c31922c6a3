"""Follows the `$ref`s of an OpenAPI document, within it and into other local files. No URL is fetched."""

import contextlib
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urldefrag, urljoin

from refusals.formats.documents import Document, LocatedObject, load_document
from refusals.model.diagnostics import Problem, warning

if TYPE_CHECKING:
    from referencing import Resource

_URL_OR_ABSOLUTE_PATH = re.compile(r"[A-Za-z][\w+.-]*:|/")


class ReferenceResolver:
    """Resolves references for one document, and adds a warning to it for each one that leads nowhere."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._empty = LocatedObject({}, document, {})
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
            reference = value
            value = self._files.target_of(reference)
            if value is None:
                self._report_dangling(reference)
        target = value if isinstance(value, LocatedObject) else self._empty
        for identity, reference in reversed(followed.items()):
            if identity not in self._combined:
                self._combined[identity] = _with_siblings(target, reference)
            target = self._combined[identity]
        return target

    def has_reported(self, reference: LocatedObject) -> bool:
        """Tell whether `resolve` has found that this object's `$ref` leads nowhere."""
        return (reference.document.file, str(reference["$ref"])) in self._reported

    @cached_property
    def _files(self) -> "_Files":
        return _Files(self._document)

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


class _Files:
    """The document and the files that it refers to, as resources that `referencing` looks references up in."""

    def __init__(self, document: Document) -> None:
        # By URI: each file, and each schema that has an `$id`.
        self._resources: dict[str, Resource[Any]] = {}
        self._uris: dict[Document, str] = {}
        self._by_path: dict[Path, Document | None] = {Path(os.path.abspath(document.path)): document}
        # By the identity of an object with a `$ref`: the URI of the nearest `$id` around it.
        self._bases: dict[int, str] = {}
        self._targets: dict[tuple[str, str], Any] = {}
        self._add(document)

    def target_of(self, reference: LocatedObject) -> Any:
        """Return what the object's `$ref` leads to, or None."""
        written = reference["$ref"]
        file_uri = self._uris[reference.document]
        base = self._bases.get(id(reference), file_uri)
        if (base, written) not in self._targets:
            target = self._look_up(base, written)
            # Below an `$id`, many documents still mean their own components, or a file next to them.
            if target is None and self._load(written.partition("#")[0], reference.document):
                target = self._look_up(file_uri, written)
            self._targets[base, written] = target
        return self._targets[base, written]

    def _look_up(self, base: str, written: str) -> Any:
        # Only a document with a reference should pay for this import.
        from referencing import Registry
        from referencing.exceptions import Unresolvable

        registry: Registry[Any] = Registry(retrieve=self._resources.__getitem__)  # type: ignore[call-arg]
        try:
            return registry.resolver(base).lookup(written).contents
        except (Unresolvable, TypeError, ValueError):
            # The last two come from a malformed URI, or from a pointer that does not fit the data.
            return None

    def _load(self, file: str, referrer: Document) -> bool:
        """Make a file that is named by a relative path known. Tell whether it can be read."""
        if not file:
            return True
        name = unquote(file)
        if referrer.is_served or _URL_OR_ABSOLUTE_PATH.match(name) or not name.isprintable():
            return False
        path = Path(os.path.abspath(referrer.path.parent / name))
        if path not in self._by_path:
            try:
                self._by_path[path] = self._add(load_document(path))
            except Problem:
                self._by_path[path] = None
        document = self._by_path[path]
        if document:
            # One file may be named in several spellings.
            self._resources[urljoin(self._uris[referrer], file)] = self._resources[self._uris[document]]
        return document is not None

    def _add(self, document: Document) -> Document:
        uri = self._uris[document] = Path(os.path.abspath(document.path)).as_uri()
        roots = {uri: document.data}
        anchored: dict[str, list[LocatedObject]] = {}
        if "$id" in document.text or "$anchor" in document.text:
            for base, value in _objects_with_base(document.data, uri):
                roots.setdefault(base, value)
                if "$ref" in value:
                    self._bases[id(value)] = base
                if isinstance(value.get("$anchor"), str):
                    anchored.setdefault(base, []).append(value)
        for base, root in roots.items():
            self._resources.setdefault(base, _resource(root, anchored.get(base, [])))
        return document


def _resource(root: Any, anchored: list[LocatedObject]) -> "Resource[Any]":
    """The library's own specifications do not know where an OpenAPI document has its schemas, so this lists them."""
    from referencing import Anchor, Specification

    anchors = []
    for value in anchored:
        resource = Specification.OPAQUE.create_resource(value)
        anchors.append(Anchor(name=value["$anchor"], resource=resource))  # type: ignore[call-arg]
    specification: Specification[Any] = Specification(  # type: ignore[call-arg]
        name="OpenAPI",
        id_of=lambda _: None,
        subresources_of=lambda _: [],
        anchors_in=lambda *_: anchors,
        maybe_in_subresource=lambda segments, resolver, subresource: resolver,
    )
    return specification.create_resource(root)


def _objects_with_base(data: Any, uri: str) -> Iterator[tuple[str, LocatedObject]]:
    """Yield each object with the URI of the nearest `$id`. One that YAML aliases repeat is yielded once."""
    stack = [(uri, data)]
    visited = set()
    while stack:
        base, value = stack.pop()
        if not isinstance(value, LocatedObject | list) or id(value) in visited:
            continue
        visited.add(id(value))
        if isinstance(value, LocatedObject):
            if isinstance(value.get("$id"), str):
                with contextlib.suppress(ValueError):
                    base = urldefrag(urljoin(base, value["$id"])).url
            yield base, value
            value = list(value.values())
        stack.extend((base, inner) for inner in reversed(value))
