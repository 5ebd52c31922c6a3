"""Lists the mutations of a working call: of each value in it, and of the call as a whole. This sends nothing."""

import enum
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from msgspec import UNSET, Struct, structs

from refusals.authoring.probe.harmless import is_harmless
from refusals.authoring.probe.wrong_values import MutationKind, WrongValue, WrongValueMaker, similar_value
from refusals.catalog import variables
from refusals.model.calls import Step, Upload
from refusals.model.roles import Credentials, with_credentials
from refusals.redaction import names
from refusals.run.bindings import Binding
from refusals.util.json_values import to_text
from refusals.util.urls import RequestLine

# The keys and indexes that lead to a value inside JSON data.
KeyPath = tuple[str | int, ...]

_MAX_DEPTH = 5
_ID_KEY = re.compile(r"(?i:(^|[_-])(id|uuid|key|name|path|slug|ref|uri|file))$|[a-z](Id|ID|Key|Name|Path)$")
_DESCRIPTIONS = {
    MutationKind.DROP: "without {}",
    MutationKind.ADD_KEY: "with the unknown key {}",
    MutationKind.WRONG_TYPE: "with another type for {}",
    MutationKind.UNKNOWN_VALUE: "with an unknown value for {}",
    MutationKind.EMPTY: "with an empty {}",
    MutationKind.TOO_SMALL: "with a negative number for {}",
    MutationKind.TOO_LARGE: "with a huge number for {}",
    MutationKind.TOO_LONG: "with a very long {}",
    MutationKind.MALFORMED_BODY: "with malformed JSON",
    MutationKind.EMPTY_BODY: "with an empty body",
    MutationKind.WRONG_CONTENT_TYPE: "with the Content-Type {}",
    MutationKind.NO_CONTENT_TYPE: "with no Content-Type",
    MutationKind.WRONG_METHOD: "with the method {}",
    MutationKind.NO_CREDENTIAL: "with no credential",
    MutationKind.OTHER_ROLE: "in the role {}",
    MutationKind.SENT_TWICE: "sent a second time",
    MutationKind.ADD_OPTION: "with {}",
    MutationKind.OTHER_VALUES: "with values from its schema",
    MutationKind.LEFT_OUT: "without {} before it",
    MutationKind.AFTER_DELETE: "after {}",
}

_MALFORMED_JSON = '{"unfinished": '

_QUOTED = re.compile(r"""(?<!\w)(['"`])(?P<text>\S.{0,79}?)\1(?!\w)""")
_NAME = re.compile(r"[A-Za-z_][\w-]*")
_LIST_OF_NAMES = re.compile(r"\w+(?:, \w+){2,}")
_MAX_OFFERED_NAMES = 40

_VARIABLE_OR_DIGIT = re.compile(r"\$\{|\d")
_VERSION = re.compile(r"v\d+(\.\d+)*")
_API_PREFIX = re.compile(r"api|v[\d.]+")


class CallPart(enum.Enum):
    """The parts of a call that can be changed. Each value but the last is the step's key that holds the part."""

    ARGS = "args"
    JSON = "json"
    FORM = "form"
    MULTIPART = "multipart"
    HEADERS = "headers"
    QUERY = "query"
    URL_PATH = "request"
    WHOLE_CALL = "call"


class Mutation(Struct, frozen=True):
    """One small change to a working call. `step` is the changed call.

    `path` leads to the changed value inside `part`. For `CallPart.URL_PATH` it is the index of the segment. For
    `CallPart.WHOLE_CALL` it holds the new method, role or content type, or else an empty string.
    """

    kind: MutationKind
    part: CallPart
    path: KeyPath
    step: Step
    # The steps that make the working call work again, if the change is one of order.
    repair: tuple[Step, ...] = ()

    @property
    def key(self) -> str:
        """The name of the innermost member on the way to the changed value, or an empty string."""
        if self.part is CallPart.WHOLE_CALL:
            return ""
        for item in reversed(self.path):
            if isinstance(item, str):
                return item
        return ""

    @property
    def changes_an_id(self) -> bool:
        """Whether the changed value seems to name something that the tool looks up."""
        return self.part is CallPart.URL_PATH or bool(_ID_KEY.search(self.key))

    def describe(self) -> str:
        """Say what was changed, in words that follow the name of the operation: `without items[0].id`."""
        if self.part is CallPart.URL_PATH:
            return _DESCRIPTIONS[self.kind].format(f"segment {self.path[0]} of its path")
        place = ""
        for item in self.path:
            place += f"[{item}]" if isinstance(item, int) else f".{item}"
        return _DESCRIPTIONS[self.kind].format(place.lstrip("."))


class _Edit(NamedTuple):
    """Puts `value` at `path`. With UNSET as the value, it removes what is there."""

    kind: MutationKind
    path: KeyPath
    value: Any


def mutations_of(written: Step, saved: Mapping[str, Any], seed: int) -> Iterator[Mutation]:
    """Yield every mutation of a tool call, or of a request to a path on the executor's own server.

    `saved` has the values that the variables had when the step passed, which show their types.
    """
    step = _sent_once(written)
    mutator = _Mutator(step, saved, WrongValueMaker(seed))
    if step.tool is not None:
        yield from mutator.mutate_part(CallPart.ARGS)
        return
    line = RequestLine.parse(step.request or "")
    if not line.target.startswith("/"):
        return
    yield from mutator.mutate_url_path(line)
    for part in _parts_of_request(step):
        yield from mutator.mutate_part(part)


def _sent_once(written: Step) -> Step:
    """Return the step with nothing to check, save or wait for. A changed call may never make `until` true."""
    return structs.replace(written, expect=None, until=None, save={}, repeat=1, note=None)


def _has_body(step: Step) -> bool:
    """Tell whether a request has a body of any kind."""
    bodies = (step.form, step.body, step.body_file, step.multipart)
    return step.json is not UNSET or any(body is not None for body in bodies)


def similar_calls(step: Step, message: str) -> list[Step]:
    """Return the call with one value changed a little, for each value. Those that `message` names come first."""
    named = []
    others = []
    for part in (CallPart.ARGS, CallPart.JSON, CallPart.FORM, CallPart.MULTIPART):
        data = getattr(step, part.value)
        for key, value in _items_to_change(data, is_top_level=True):
            # After ${tmp} or a URL's port, one more digit leads somewhere else. A mailbox keeps its domain.
            if type(value) not in (str, int) or not is_harmless(similar_value(str(value)).partition("@")[0]):
                continue
            changed = structs.replace(step, **{part.value: edited(data, (key,), similar_value(value))})
            if str(value) in message or str(key) in message:
                named.append(changed)
            else:
                others.append(changed)
    return named + others


def quoted_in(text: str) -> list[str]:
    """Return what a message or a description has in quotation marks."""
    return [found["text"] for found in _QUOTED.finditer(text)]


def with_offered_keys(refused: Mutation, message: str, seed: int) -> Iterator[Mutation]:
    """Yield the call with a wrong value for each key that the refusal of an unknown key offers in its place."""
    if refused.kind is not MutationKind.ADD_KEY or refused.key not in message:
        return
    part, parent = refused.part, refused.path[:-1]
    data = edited(getattr(refused.step, part.value), refused.path, UNSET)
    present = reduce(getitem, parent, data)
    listed = [name for found in _LIST_OF_NAMES.findall(message) for name in found.split(", ")]
    offered = [name for name in dict.fromkeys(quoted_in(message) + listed) if _NAME.fullmatch(name)]
    for name in offered[:_MAX_OFFERED_NAMES]:
        if name != refused.key and name not in present:
            for kind, value in WrongValueMaker(seed).for_any_type(is_json=part in (CallPart.ARGS, CallPart.JSON)):
                changed = structs.replace(refused.step, **{part.value: edited(data, (*parent, name), value)})
                yield Mutation(kind, part, (*parent, name), changed)


def _parts_of_request(step: Step) -> Iterator[CallPart]:
    if step.json is not UNSET:
        yield CallPart.JSON
    if step.form:
        yield CallPart.FORM
    if step.multipart:
        yield CallPart.MULTIPART
    yield CallPart.HEADERS
    # A request with no body takes its arguments in the query, so an unknown key is tried there.
    if step.query or not _has_body(step):
        yield CallPart.QUERY


class _Mutator:
    """Makes the mutations of one step."""

    def __init__(self, step: Step, saved: Mapping[str, Any], wrong_values: WrongValueMaker) -> None:
        self._step = step
        self._saved = saved
        self._wrong_values = wrong_values

    def mutate_url_path(self, line: RequestLine) -> Iterator[Mutation]:
        segments = line.address.split("/")
        query = line.target.removeprefix(line.address)
        for index in _id_positions(segments):
            original = to_text(self._real_value(segments[index], if_not_saved=""))
            for kind, text in self._wrong_values.for_path_segment(original):
                path = "/".join([*segments[:index], text, *segments[index + 1 :]])
                changed = structs.replace(self._step, request=f"{line.method} {path}{query}")
                yield Mutation(kind, CallPart.URL_PATH, (index,), changed)

    def mutate_part(self, part: CallPart) -> Iterator[Mutation]:
        data = getattr(self._step, part.value)
        for edit in self._edits(data, (), part):
            if part is CallPart.HEADERS and not _is_useful_for_headers(edit):
                continue
            changed = structs.replace(self._step, **{part.value: edited(data, edit.path, edit.value)})
            yield Mutation(edit.kind, part, edit.path, changed)

    def _edits(self, value: Any, path: KeyPath, part: CallPart) -> Iterator[_Edit]:
        """Yield the edits of the value at `path`, and of all that is inside it."""
        if isinstance(value, dict):
            yield _Edit(MutationKind.ADD_KEY, (*path, self._wrong_values.unknown_key), "1")
        if path:
            for wrong in self._replacements(self._real_value(value, if_not_saved=value), part):
                yield _Edit(wrong.kind, path, wrong.value)
        if len(path) >= _MAX_DEPTH:
            return
        for key, item in _items_to_change(value, is_top_level=not path):
            is_last_positional = not path and key == len(value) - 1
            if isinstance(key, str) or is_last_positional:
                yield _Edit(MutationKind.DROP, (*path, key), UNSET)
            yield from self._edits(item, (*path, key), part)

    def _replacements(self, value: Any, part: CallPart) -> Iterable[WrongValue]:
        if part in (CallPart.ARGS, CallPart.JSON):
            return self._wrong_values.for_json(value)
        # A tuple is a parameter that is sent several times. A file is only left out.
        if value in (None, "") or isinstance(value, tuple | Upload):
            return ()
        return self._wrong_values.for_text(to_text(value))

    def _real_value(self, value: Any, if_not_saved: Any) -> Any:
        """Return what a value that is one variable stood for, and any other value as it is."""
        if not isinstance(value, str):
            return value
        variable = variables.VARIABLE.fullmatch(value)
        if variable is None:
            return value
        return self._saved.get(variable[1], if_not_saved)


def _items_to_change(value: Any, *, is_top_level: bool) -> Iterable[tuple[str | int, Any]]:
    if isinstance(value, dict):
        return value.items()
    if not isinstance(value, list):
        return ()
    # Positional arguments all differ, and the items of an inner list are alike.
    if is_top_level:
        return enumerate(value)
    return enumerate(value[:1])


def _is_useful_for_headers(edit: _Edit) -> bool:
    """Servers rightly ignore unknown headers, headers have no types or ranges, and Content-Type is not an argument."""
    if edit.kind not in (MutationKind.DROP, MutationKind.UNKNOWN_VALUE, MutationKind.EMPTY):
        return False
    return not str(edit.path[0]).lower().startswith("content-")


def edited(data: Any, path: KeyPath, value: Any) -> Any:
    """Return a copy of the data with `value` at `path`, or with nothing there if it is UNSET."""
    copy = data.copy()
    key = path[0]
    if len(path) > 1:
        copy[key] = edited(data[key] if isinstance(key, int) else data.get(key, {}), path[1:], value)
    elif value is UNSET:
        del copy[key]
    else:
        copy[key] = value
    return copy


def call_mutations_of(written: Step, binding: Binding, saved_names: Collection[str]) -> Iterator[Mutation]:
    """Yield the mutations of a tool call, or of a request to a path on the executor's own server.

    `saved_names` are the variables that earlier steps have saved.
    """
    step = _sent_once(written)
    line = RequestLine.parse(step.request or "")
    if step.graphql or (step.tool is None and not line.target.startswith("/")):
        return
    if step.request:
        credentials = binding.config.credentials
        yield from _body_mutations(step, credentials)
        # Never DELETE, which most routes with an id would accept.
        method = "PUT" if line.method == "PATCH" else "PATCH"
        yield _changed(MutationKind.WRONG_METHOD, step, method, request=f"{method} {line.target}")
        yield from _without_credential(step, credentials, has_jar=binding.config.keeps_cookies)
    for role, keys in binding.roles.items():
        if role != step.role and _has_all_variables(keys, saved_names):
            yield _changed(MutationKind.OTHER_ROLE, step, role, role=role)
    if step.tool or line.method in ("POST", "PUT"):
        yield _changed(MutationKind.SENT_TWICE, step)


def _changed(kind: MutationKind, step: Step, label: str = "", **changes: Any) -> Mutation:
    return Mutation(kind, CallPart.WHOLE_CALL, (label,), structs.replace(step, **changes))


def _body_mutations(step: Step, credentials: Credentials) -> Iterator[Mutation]:
    if not _has_body(step):
        return
    yield _changed(MutationKind.NO_CONTENT_TYPE, step, headers=_with_header(step.headers, "Content-Type", None))
    sent = {name.lower(): value for name, value in with_credentials(step, credentials).headers.items()}
    content_type = sent.get("content-type") or ""
    wrong_type = "application/xml" if content_type.startswith("text/plain") else "text/plain"
    headers = _with_header(step.headers, "Content-Type", wrong_type)
    yield _changed(MutationKind.WRONG_CONTENT_TYPE, step, wrong_type, headers=headers)
    if step.json is not UNSET:
        headers = _with_header(step.headers, "Content-Type", content_type or "application/json")
        yield _changed(MutationKind.MALFORMED_BODY, step, json=UNSET, body=_MALFORMED_JSON, headers=headers)
        yield _changed(MutationKind.EMPTY_BODY, step, json=UNSET, body="", headers=headers)


def _without_credential(step: Step, credentials: Credentials, *, has_jar: bool) -> Iterator[Mutation]:
    """Yield the call with no credential from the executor, the role or the step, if it has any."""
    sent = with_credentials(step, credentials)
    to_remove = [name for name, value in sent.headers.items() if value is not None and names.is_credential(name)]
    if sent.basic_auth:
        to_remove.append("Authorization")
    if has_jar:
        to_remove.append("Cookie")
    headers = step.headers
    for name in to_remove:
        headers = _with_header(headers, name, None)
    if to_remove:
        yield _changed(MutationKind.NO_CREDENTIAL, step, headers=headers, basic_auth=UNSET)


def _with_header(headers: dict[str, str | None], name: str, value: str | None) -> dict[str, str | None]:
    others = {other: text for other, text in headers.items() if other.lower() != name.lower()}
    return others | {name: value}


def _has_all_variables(role_keys: Any, saved_names: Collection[str]) -> bool:
    """A role cannot be used before its login has been saved, or without its environment variable."""
    for reference in variables.references(role_keys):
        if variables.ENV.fullmatch(reference):
            try:
                variables.from_env(reference, os.environ)
            except variables.Unset:
                return False
        elif not variables.is_predefined(reference) and reference not in saved_names:
            return False
    return True


def operation_name(step: Step) -> str:
    """Return the step's tool, or its method and path with the ids left out, such as `GET /docs/{id}`."""
    if not step.request:
        return step.tool or ""
    line = RequestLine.parse(step.request)
    segments = line.address.split("/")
    for index, segment in enumerate(segments):
        if _looks_like_id(segment):
            segments[index] = "{id}"
    return f"{line.method} {'/'.join(segments)}"


def _id_positions(segments: list[str]) -> list[int]:
    """Return the indexes of the segments of a path that are probably ids."""
    candidates = [index for index, segment in enumerate(segments) if segment and not _API_PREFIX.fullmatch(segment)]
    ids = [index for index in candidates if _looks_like_id(segments[index])]
    # Where nothing looks like an id, REST's convention puts one after each collection's name.
    return ids or candidates[1::2]


def _looks_like_id(segment: str) -> bool:
    return bool(_VARIABLE_OR_DIGIT.search(segment)) and not _VERSION.fullmatch(segment)
