"""Finds what an example's right call does differently from its wrong call."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec import UNSET, Struct, structs

from refusals.catalog import graphql_documents, variables
from refusals.catalog.operations import as_tool_call, seems_same_operation
from refusals.model.calls import Step, Upload, call_target
from refusals.model.sending import body_type, with_default_header
from refusals.redaction import places
from refusals.render.steps import AFTER, Purpose, StepView
from refusals.util.json_values import parse_json, to_text
from refusals.util.urls import RequestLine

# As JSON Schema and the common validators call them.
_TYPE_NAMES = {
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    list: ("array",),
    tuple: ("array",),
    dict: ("object",),
}
# A bulk request may differ in thousands of values, and each would be compared with each.
_MOST_CHANGES = 100
# How `_as_run` writes a saved value that it does not know.
_NOT_KEPT = re.compile(r"\$\{[\w-]+\.\d+\}")


class Input(NamedTuple):
    """One value that a call sends, under the keys that lead to it. A segment of a path has none.

    An object or a list has no `text`. Its members are inputs too. A file or a raw body `is_document`: a reply cannot
    be expected to quote it.
    """

    names: tuple[str, ...]
    text: str = ""
    types: tuple[str, ...] = ("string",)
    is_document: bool = False
    # Its index in each list that leads to it.
    indexes: tuple[int, ...] = ()

    @property
    def is_unknown(self) -> bool:
        """Whether it holds a saved value that the result has not kept."""
        return _NOT_KEPT.search(self.text) is not None

    def has_place_of(self, other: "Input") -> bool:
        """Tell whether both stand in the same place of their calls."""
        return (self.names, self.indexes) == (other.names, other.indexes)


class Correction(Struct, frozen=True, kw_only=True):
    """How an example gets from its wrong call to its right one. With no right call, it has only `wrong`."""

    wrong: Step
    # All that the wrong call sends.
    sent: tuple[Input, ...]
    # The inputs that only the wrong call has, and those that only the right call has.
    removed: tuple[Input, ...] = ()
    added: tuple[Input, ...] = ()
    # The steps of other operations, up to and including the right call.
    other_steps: tuple[Step, ...] = ()
    # Whether the right call is another tool than the wrong one.
    changes_tool: bool = False
    # The credentials of the right call, which no reply should give away.
    secrets: tuple[str, ...] = ()

    @property
    def new_inputs(self) -> list[Input]:
        """What the right call adds that a reply could have told it."""
        sent_texts = {sent.text for sent in self.sent}
        found = []
        for added in self.added:
            is_new_value = added.text not in sent_texts and any(map(str.isalnum, added.text))
            is_secret = any(secret in added.text for secret in self.secrets)
            if not is_secret and (is_new_value or self.new_name(added) or self.has_new_type(added)):
                found.append(added)
        return found

    def new_name(self, added: Input) -> str | None:
        """Return the input's own name, if the wrong call has left it out."""
        if added.names and not any(map(added.has_place_of, self.sent)):
            return added.names[-1]
        return None

    def replaced_by(self, added: Input) -> list[Input]:
        """Return the wrong inputs in whose place this one may stand."""
        return [removed for removed in self.removed if removed.has_place_of(added)]

    def has_new_type(self, added: Input) -> bool:
        """Tell whether the wrong call has sent a value of another type in this input's place."""
        return any(removed.types[0] not in added.types for removed in self.replaced_by(added))


def correction_of(views: Sequence[StepView]) -> Correction:
    """Compare the calls of an example that has a `before`."""
    steps = list(_as_run(views))
    wrong = next(step for purpose, step in steps if purpose is Purpose.WRONG_CALL)
    after = [step for purpose, step in steps if purpose in AFTER and step.kind]
    sent = _inputs_of(wrong)
    if not after:
        return Correction(wrong=wrong, sent=sent)
    position = max(range(len(after)), key=lambda index: (_likeness(wrong, after[index]), index))
    right = after[position]
    right_inputs = _inputs_of(right)
    shared = set(sent) & set(right_inputs)
    removed = [item for item in sent if item not in shared]
    added = [item for item in right_inputs if item not in shared][:_MOST_CHANGES]
    if any(item.is_document and not item.names for item in removed):
        # The wrong body could not be read, so nothing shows which members it lacks.
        added = [item._replace(is_document=True) for item in added]
    other_steps = [step for step in after[:position] if not seems_same_operation(wrong, step)]
    # Another path or subcommand is among the inputs already.
    is_in_inputs = wrong.kind == right.kind and right.kind in ("request", "run")
    changes_tool = not is_in_inputs and not seems_same_operation(wrong, right)
    if changes_tool:
        other_steps.append(right)
        # What only the other tool takes corrects nothing.
        added = [item for item in added if any(map(item.has_place_of, sent))]
    return Correction(
        wrong=wrong,
        sent=sent,
        removed=tuple(removed[:_MOST_CHANGES]),
        added=tuple(added),
        other_steps=tuple(other_steps),
        changes_tool=changes_tool,
        secrets=tuple(found.secret for found in places.sent_by(right)),
    )


def _as_run(views: Sequence[StepView]) -> Iterator[tuple[Purpose, Step]]:
    """Yield each step with the saved values put in, and with all the files that are written by then."""
    values: dict[str, Any] = {}
    files: dict[str, str] = {}
    for position, view in enumerate(views):
        files = files | view.step.files
        step = variables.fill_call(view.step, values.get, only=values)
        yield view.purpose, structs.replace(as_tool_call(step), files=files)
        for name in view.step.save:
            # A value that is secret or was not kept may still differ each time that it is saved.
            values[name] = view.saved.get(name, variables.as_written(f"{name}.{position}"))


def _likeness(wrong: Step, step: Step) -> tuple[bool, bool, int]:
    """The step that is most like the wrong call is the right call. The others prepare it, or show its result."""
    method = RequestLine.parse(wrong.request or "").method
    is_same_kind = wrong.kind == step.kind and method == RequestLine.parse(step.request or "").method
    shared = set(_inputs_of(wrong)) & set(_inputs_of(step))
    return seems_same_operation(wrong, step), is_same_kind, len(shared)


def _inputs_of(step: Step) -> tuple[Input, ...]:
    inputs: list[Input] = []
    if step.request:
        request = RequestLine.parse(step.request)
        inputs += [Input((), text) for text in (request.method, *request.route.split("/")) if text]
        inputs += [Input((name,), text) for name, text in request.parameters]
    if step.resource:
        inputs.append(Input((), to_text(call_target(step))))
    if step.run:
        inputs += _words_of_command(step.run)
    if step.graphql:
        for path, uses in graphql_documents.arguments_of(step).items():
            inputs.append(Input((), path.rpartition(".")[2]))
            inputs += _members(uses)
    if step.basic_auth is not UNSET:
        inputs.append(Input(("Authorization",), step.basic_auth or ""))
    headers = with_default_header(step, "Content-Type", body_type(step)).headers
    inputs += [Input((name.title(),), value) for name, value in headers.items() if value is not None]
    for data in (step.args, step.json, step.query, step.form, step.multipart):
        if data is not UNSET and data is not None:
            inputs += _members(data)
    for text in filter(None, (step.body, step.stdin, step.body_file)):
        data = parse_json(text)
        inputs += _members(data) if data else [Input((), text, is_document=True)]
    inputs += [Input((name,), text, is_document=True) for name, text in step.files.items()]
    return tuple(dict.fromkeys(inputs))


def _words_of_command(command: str | tuple[str, ...]) -> Iterator[Input]:
    """Only the program knows which option takes a value, so each is taken to name the word after it."""
    for previous, word in pairwise(("", *variables.split_command(command))):
        option, equals, value = word.partition("=")
        if _is_option(word):
            yield Input((option,), value) if equals else Input((word,))
        elif _is_option(previous) and "=" not in previous:
            yield Input((previous,), word)
        else:
            yield Input((), word)


def _is_option(word: str) -> bool:
    return word.startswith("-") and word.lstrip("-")[:1].isalpha()


def _members(value: Any, names: tuple[str, ...] = (), indexes: tuple[int, ...] = ()) -> Iterator[Input]:
    if isinstance(value, Upload):
        value = value.filename or value.file
    types = next((found for kind, found in _TYPE_NAMES.items() if isinstance(value, kind)), ("null",))
    if not isinstance(value, dict | list | tuple):
        yield Input(names, to_text(value), types, indexes=indexes)
    elif names:
        yield Input(names, "", types, indexes=indexes)
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _members(member, (*names, name), indexes)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _members(item, names, (*indexes, index))
