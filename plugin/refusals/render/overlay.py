"""Writes an OpenAPI Overlay, which adds each verified refusal to the responses of the user's document.

An overlay can only merge and remove. So whatever it must remove, it first copies, and then puts back.
"""

import http.client
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from refusals.catalog.model import Refusal
from refusals.catalog.paths import page_path
from refusals.formats.documents import Document, LocatedObject, has_more_values_than, typed_scalar
from refusals.formats.openapi.operations import Operation, OperationFinder
from refusals.model.calls import Reply
from refusals.model.diagnostics import Finding, Location, Problem, error, warning
from refusals.render.site_content import SiteContent
from refusals.render.site_urls import is_external

_MAX_VALUES_COPIED = 100_000
_NEEDS_ESCAPE = re.compile(r"[\\'\x00-\x1f]")
_BUNDLE_FIX = "bundle the document into one file with its paths written out, and name that with --from."


class Overlay(NamedTuple):
    """The overlay as JSON data, the ids of the refusals that are in it, and why others are not."""

    data: dict[str, Any]
    refusal_ids: set[str]
    warnings: list[Finding]


class _Sample(NamedTuple):
    """A verified reply, to be shown under the operation of `request`."""

    refusal: Refusal
    reply: Reply
    executor: str
    request: str
    where: Location
    # False for an item of `operations`, which borrows the reply of an example.
    was_sent: bool = True


def make_overlay(content: SiteContent, document: Document, executors: Collection[str]) -> Overlay:
    """Make the overlay from the results of these executors. Raises `Problem`."""
    if "openapi" not in document.data:
        message = "this is a Swagger 2 document, which has no named examples"
        raise Problem(error("invalid_value", document.start, message, "convert it to OpenAPI 3, and use --from."))
    settings = content.catalog.settings
    writer = _ActionWriter(document, settings.base_url)
    operations: dict[str, Operation] = {}
    samples: dict[str, list[_Sample]] = {}
    for refusal in content.catalog.refusals:
        for sample in _samples(content, refusal, executors):
            match = writer.finder.find(sample.request, settings.executors[sample.executor].url)
            if match is None:
                writer.warnings.append(_unknown_operation(sample, document))
                continue
            operations[match.operation.name] = match.operation
            listed = samples.setdefault(match.operation.name, [])
            if not any(_makes_redundant(other, sample) for other in listed):
                listed.append(sample)
    for name in sorted(operations):
        writer.add_operation(operations[name], samples[name])
    info = {"title": f"{settings.title}: refusals", "version": "1"}
    return Overlay({"overlay": "1.0.0", "info": info, "actions": writer.actions}, writer.refusal_ids, writer.warnings)


def _samples(content: SiteContent, refusal: Refusal, executors: Collection[str]) -> Iterator[_Sample]:
    """Yield the reply to each verified wrong call, and then the first of them for each item of `operations`."""
    first = None
    for result in content.results_of(refusal):
        if refusal.retired or result.outcome != "passed" or not result.executor or result.executor not in executors:
            continue
        step = refusal.examples[result.index or 0].before
        reply = next((exchange.reply for exchange in result.exchanges if exchange.phase == "before"), None)
        poll = content.catalog.settings.executors[result.executor].poll
        if poll and reply and reply.first_reply:
            # The call itself was accepted. This is the reply to the call that asks for its job.
            step = poll.step
        if step and step.request and reply and reply.status:
            sample = _Sample(refusal, reply, result.executor, step.request, step.where.at("request"))
            yield sample
            if first is None and not reply.first_reply:
                first = sample
    for operation in refusal.operations:
        if first and " /" in operation:
            where = refusal.where.at("operations").find(operation)
            yield first._replace(request=operation, where=where, was_sent=False)


def _makes_redundant(earlier: _Sample, later: _Sample) -> bool:
    if earlier.refusal is not later.refusal:
        return False
    return not later.was_sent or (earlier.reply.status, earlier.reply.text) == (later.reply.status, later.reply.text)


def _unknown_operation(sample: _Sample, document: Document) -> Finding:
    message = f"{document.file} has no operation for `{sample.request}`, so the overlay leaves it out"
    fix = "add the operation to the document, or correct the path. A call to an unknown path needs no change."
    return warning("unknown_operation", sample.where, message, fix)


class _ActionWriter:
    """Collects the actions for one document."""

    def __init__(self, document: Document, base_url: str | None) -> None:
        self.finder = OperationFinder(document)
        self.actions: list[dict[str, Any]] = []
        self.refusal_ids: set[str] = set()
        self.warnings: list[Finding] = []
        self._document = document
        self._base_url = base_url
        self._resolve = self.finder.resolver.resolve

    def add_operation(self, operation: Operation, samples: list[_Sample]) -> None:
        """Add the actions that put the samples under the operation's responses."""
        if not self._is_written_out(operation):
            message = f"`{operation.name}` is behind a `$ref`, which an overlay cannot follow, so it is left out"
            where = self._resolve(self._document.data.get("paths")).where(operation.path)
            self.warnings.append(warning("unknown_operation", where, message, _BUNDLE_FIX))
            return
        updates = {}
        for status in sorted({sample.reply.status or 0 for sample in samples}):
            with_status = [sample for sample in samples if sample.reply.status == status]
            update = self._response_update(operation, status, with_status)
            if update:
                updates[str(status)] = update
                self.refusal_ids.update(sample.refusal.id for sample in with_status)
        if updates:
            self.actions.append({"target": _json_path(*operation.keys), "update": {"responses": updates}})

    def _is_written_out(self, operation: Operation) -> bool:
        value = self._document.data
        for key in operation.keys:
            value = value.get(key)
            if not isinstance(value, dict):
                return False
        responses = value.get("responses") or {}
        return "$ref" not in value and isinstance(responses, dict) and "$ref" not in responses

    def _response_update(self, operation: Operation, status: int, samples: list[_Sample]) -> dict[str, Any] | None:
        """Return what to merge into one response, after the removals that this adds. None means that it is left out."""
        responses = self._resolve(operation.definition.get("responses"))
        own_key = str(status)
        status_range = f"{status // 100}XX"
        key = next((key for key in (own_key, status_range, status_range.lower(), "default") if key in responses), None)
        written = responses.get(key or "")
        response = self._resolve(written)
        is_reference = isinstance(written, dict) and "$ref" in written
        if key and ((is_reference and self._dangles(written)) or not _has_plain_mappings(response)):
            message = f"this response cannot be read, so the overlay leaves out the {status} of `{operation.name}`"
            fix = "correct its `$ref`, and write its `content` and `examples` as mappings. No URL is fetched."
            self.warnings.append(warning("invalid_value", responses.where(key), message, fix))
            return None
        if key == own_key and responses.has_unquoted_key(key):
            message = "this status is not in quotes, so some overlay tools add a second response and hide this one"
            self.warnings.append(warning("invalid_value", responses.where(key), message, f'write it as "{key}".'))
        keys = (*operation.keys, "responses", own_key)
        update: dict[str, Any] = {}
        if key != own_key:
            # A status of its own hides `4XX` and `default`, so it needs their schema and headers. Their examples stay.
            update = {"description": http.client.responses.get(status, "Refused")} | self._copy(response)
            for media in _content_of(update).values():
                media.pop("example", None)
                media.pop("examples", None)
        elif is_reference:
            # Other operations share what it refers to, and must not get these examples.
            self._remove(*keys)
            update = self._copy(response)
        is_replaced = key != own_key or is_reference
        for sample in samples:
            if sample.reply.text.strip() or sample.reply.json is not None:
                self._add_example(sample, update, {} if is_replaced else response, keys)
            else:
                # With no body there is no example to carry the link.
                description = update.get("description") or response.get("description") or ""
                update["description"] = f"{description}\n\n`{sample.refusal.name}` {self._link(sample)}".strip()
        return update

    def _dangles(self, reference: Any) -> bool:
        """Tell whether a reference leads nowhere. `resolve` would hide that behind the keys beside the `$ref`."""
        return not self._resolve(reference) or self.finder.resolver.has_reported(reference)

    def _add_example(
        self, sample: _Sample, update: dict[str, Any], kept: dict[str, Any], keys: tuple[str, ...]
    ) -> None:
        """Add a named example to `update`. `kept` is the user's response, into which that will be merged."""
        media_type = _media_type(sample, [*_content_of(kept), *_content_of(update)])
        kept_media = _content_of(kept).get(media_type, {})
        update["content"] = update.get("content") or {}
        media = update["content"][media_type] = _content_of(update).get(media_type, {})
        media_keys = (*keys, "content", media_type)
        if "examples" not in media and "$ref" in kept_media:
            self._remove(*media_keys)
            media.update(kept_media)
        if "$ref" in media:
            original = kept_media or LocatedObject(media, self._document, {})
            media = update["content"][media_type] = self._copy(self._resolve(original))
        elif "examples" not in media and "example" in kept_media:
            self._remove(*media_keys, "example")
            media["example"] = self._copy(kept_media["example"], is_example=True)
        examples = media["examples"] = media.get("examples") or {}

        def add(name: str, example: dict[str, Any]) -> None:
            taken = {*examples, *self._resolve(kept_media.get("examples"))}
            candidates = [name, *(f"{name}-{number}" for number in range(2, len(taken) + 2))]
            examples[next(candidate for candidate in candidates if candidate not in taken)] = example

        # A media type may not have both `example` and `examples`.
        if "example" in media:
            add("example", {"value": media.pop("example")})
        description = self._link(sample)
        if not sample.was_sent:
            description = f"This reply was verified on another operation. {description}".strip()
        example: dict[str, Any] = {"summary": sample.refusal.title}
        if description:
            example["description"] = description
        example["value"] = sample.reply.text if sample.reply.json is None else sample.reply.json
        add(sample.refusal.name, example)

    def _link(self, sample: _Sample) -> str:
        if not self._base_url:
            return ""
        url = quote(f"{self._base_url}{page_path(sample.refusal)}/", safe="/:%@[]+,=&;")
        return f"[Why this happens, and how to fix it]({url})"

    def _remove(self, *keys: str) -> None:
        self.actions.append({"target": _json_path(*keys), "remove": True})

    def _copy(self, value: Any, *, is_example: bool = False) -> Any:
        """Return a part of the document as plain data, whose references work from the document's own file."""
        if has_more_values_than(value, _MAX_VALUES_COPIED):
            message = f"a response has more than {_MAX_VALUES_COPIED:,} values, and is too large to copy"
            raise Problem(error("limit_exceeded", self._document.start, message, "give its schema a `$ref`."))

        def copy(item: Any) -> Any:
            if isinstance(item, list):
                return list(map(copy, item))
            if not isinstance(item, LocatedObject):
                return typed_scalar(item)
            copied = {key: copy(inner) for key, inner in item.items()}
            if isinstance(item.get("$ref"), str) and not is_example:
                copied["$ref"] = self._from_the_root(item["$ref"], item.document)
            return copied

        return copy(value)

    def _from_the_root(self, reference: str, written_in: Document) -> str:
        if written_in is self._document or is_external(reference) or reference.startswith("/"):
            return reference
        folder = Path(os.path.relpath(written_in.path.parent, self._document.path.parent)).as_posix()
        file, mark, fragment = reference.partition("#")
        return posixpath.normpath(f"{quote(folder)}/{file or quote(written_in.path.name)}") + mark + fragment


def _has_plain_mappings(response: dict[str, Any]) -> bool:
    """Tell whether examples can be merged into the response. A merge would replace a value of any other type."""
    mappings = [response.get("content"), *(media.get("examples") for media in _content_of(response).values())]
    return all(value is None or (isinstance(value, dict) and "$ref" not in value) for value in mappings)


def _content_of(response: dict[str, Any]) -> dict[str, dict[str, Any]]:
    content = response.get("content")
    if not isinstance(content, dict):
        return {}
    return {media_type: media for media_type, media in content.items() if isinstance(media, dict)}


def _media_type(sample: _Sample, declared: list[str]) -> str:
    """Choose among the response's media types, or name a new one. A recording has a header only if it is checked."""
    reply = sample.reply
    sent = _essence(reply.headers.get("content-type", ""))
    if sent:
        return next((media_type for media_type in declared if _essence(media_type) == sent), sent)
    if isinstance(reply.json, dict) and {"type", "title"} <= reply.json.keys():
        usual, ending = "application/problem+json", "json"
    elif reply.json is not None:
        usual, ending = "application/json", "json"
    elif reply.text.lstrip().startswith("<"):
        usual, ending = "application/xml", "ml"
    else:
        usual, ending = "text/plain", "plain"
    fitting = [media_type for media_type in declared if _essence(media_type).endswith((ending, "/*"))]
    return min(fitting, key=lambda media_type: (_essence(media_type) != usual, "*" in media_type), default=usual)


def _essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def _json_path(*keys: str) -> str:
    """Write an RFC 9535 path with each key in quotes."""

    def escape(character: re.Match[str]) -> str:
        return f"\\{character[0]}" if character[0].isprintable() else f"\\u{ord(character[0]):04x}"

    return "$" + "".join(f"['{_NEEDS_ESCAPE.sub(escape, key)}']" for key in keys)
