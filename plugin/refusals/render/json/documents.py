"""Defines and fills the JSON that we publish.

These classes are a public contract. The published schemas come from them, and include their names and docstrings.
The rows of catalog.json are written out by hand. The documents of an entry, an example and a step get a member for each
key of their model, so a new key needs no edit here.
"""

import operator
from collections.abc import Collection, Mapping
from functools import cache, reduce
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, structs

from refusals.catalog import variables
from refusals.catalog.model import FORMAT_VERSION, Entry, Example, Refusal, Section, Topic
from refusals.catalog.paths import page_path
from refusals.model.calls import Call, Reply, Step
from refusals.model.keys import Key, as_data, declared_keys
from refusals.render.code_blocks import indented_json
from refusals.render.example_view import ExampleView
from refusals.render.site_content import SiteContent
from refusals.render.site_urls import Urls, markdown_path, script_path
from refusals.render.steps import AFTER, Purpose, StepView
from refusals.render.verification import VerificationOutcome, VerificationSummary, entry_outcome, unchecked_in_all
from refusals.util.json_values import Number


class EntryUrls(Struct):
    """Absolute where the site or the catalog has an address, and otherwise relative to this file."""

    html: str
    md: str
    txt: str
    json: str


class SectionUrls(Struct):
    """The section on its topic's page, and as a Markdown file of its own."""

    html: str
    md: str


class SectionRow(Struct):
    """A `##` heading of a topic. Its address is the topic's id, `#` and this id."""

    id: str
    title: str
    urls: SectionUrls


class Retirement(Struct):
    """Since when an entry no longer applies, and the id of the entry that takes its place."""

    since: str | None
    use: str | None


class EntryVerification(Struct):
    """All of an entry's examples, taken together. `passed` only if each of them passed on every executor."""

    outcome: VerificationOutcome
    unchecked: Annotated[tuple[str, ...], Meta(description="The claims that no example has checked.")]
    recorded: Annotated[bool, Meta(description="Whether an example was verified when its replies were recorded.")]
    version: Annotated[str | None, Meta(description="The tool's version, for the first example that has one.")]


class EntryRow(Struct):
    """The members that catalog.json has for every entry."""

    id: str
    name: str
    title: str
    urls: EntryUrls
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    retired: Retirement | None
    verification: EntryVerification


class RefusalRow(EntryRow):
    """A refusal without its `why` and its examples. `fix` and `procedure` are Markdown."""

    code: str | None
    type: str | None
    status: int | None
    message: Annotated[str | None, Meta(description="{name} is a placeholder, and {{name}} a literal {name}.")]
    fields: dict[str, str]
    kind: Literal["slip", "finding", "detour", "reclassify"]
    channel: Literal["tool", "protocol", "http"]
    operations: Annotated[tuple[str, ...], Meta(description="Those of the key, and those of the wrong calls.")]
    fix: tuple[str, ...]
    landed: Annotated[str | None, Meta(description="`nothing`, or a sentence that says what was applied.")]
    retry: Literal["never", "after_fix", "later"] | None
    does_not_mean: tuple[str, ...]
    headers: dict[str, str]
    procedure: tuple[str, ...]
    unlocks: tuple[str, ...]
    locks: tuple[str, ...]


class TopicRow(EntryRow):
    """A topic, in brief."""

    summary: str | None
    sections: list[SectionRow]


class CatalogDocument(Struct):
    """catalog.json: every entry of the catalog, in brief."""

    format_version: int
    title: str
    summary: str | None
    base_url: str | None
    guide_pointer: Annotated[str | None, Meta(description="The last line of a refusal's text, with {id} or {url}.")]
    refusals: list[RefusalRow]
    topics: list[TopicRow]


class FirstReplyDocument(Struct):
    """The reply that accepted a job, redacted."""

    executor: str
    outcome: Literal["ok", "refused", "broken"]
    status: int | None
    text: str
    json: Any
    headers: dict[str, str]
    stdout: str | None
    stderr: str | None


class ReplyDocument(FirstReplyDocument):
    """What the tool really answered, redacted."""

    first_reply: Annotated[FirstReplyDocument | None, Meta(description="Set if this is the last reply of a job.")]


class Verification(Struct):
    """`passed` only if the example passed on every executor that it names."""

    outcome: VerificationOutcome
    checked: Annotated[list[str], Meta(description="What was checked on at least one of `executors`.")]
    unchecked: Annotated[tuple[str, ...], Meta(description="What the entry states or implies, and was not checked.")]
    executors: Annotated[tuple[str, ...], Meta(description="The executors on which it passed.")]
    recorded: Annotated[bool, Meta(description="Whether it was verified when its replies were recorded.")]
    version: Annotated[str | None, Meta(description="The tool's version, on the first of `executors` that has one.")]


def member_types(model: type[Struct], *, leave_out: Collection[str] = ()) -> dict[str, Any]:
    """Return the name and published type of each of a model's keys, in the order of their declaration."""
    return {key.name: _published_type(key.annotation) for key in declared_keys(model) if key.name not in leave_out}


def member_values(document_class: type[Struct], source: Struct, computed: Mapping[str, Any]) -> dict[str, Any]:
    """Return the value of each member of a document: the one in `computed`, or else that of the key in `source`."""
    keys = _keys_by_name(type(source))
    values = {}
    for name in document_class.__struct_fields__:
        if name in computed:
            values[name] = computed[name]
        else:
            values[name] = as_data(keys[name].value_in(source))
    return values


def absent_instead_of_null(annotation: Any) -> Any:
    """Return the type of a member that is left out of its document where it is not set."""
    # A key that may be UNSET already is one where null means something.
    if annotation is Any or UnsetType in get_args(annotation):
        return annotation
    options = [annotation]
    if _is_union(annotation):
        options = [option for option in get_args(annotation) if option is not NoneType]
    return reduce(operator.or_, [*options, UnsetType])


@cache
def _keys_by_name(model: type[Struct]) -> dict[str, Key]:
    return {key.name: key for key in declared_keys(model)}


def _published_type(annotation: Any) -> Any:
    """Drop the descriptions and limits, which are for the files that users write. A nested model becomes an object."""
    container = get_origin(annotation)
    arguments = get_args(annotation)
    if container is Annotated:
        return _published_type(arguments[0])
    if _is_union(annotation):
        return reduce(operator.or_, map(_published_type, arguments))
    if container in (tuple, list, dict):
        return GenericAlias(container, tuple(map(_published_type, arguments)))
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        return dict[str, Any]
    return annotation


def _is_union(annotation: Any) -> bool:
    return get_origin(annotation) in (Union, UnionType)


def _define(name: str, description: str, members: list[Any], base: type[Struct] = Struct) -> Any:
    """Make a class. Each member is a name and a type, and perhaps a default."""
    namespace = {"__doc__": description}
    return msgspec.defstruct(name, members, bases=(base,), module=__name__, namespace=namespace, kw_only=True)


def _optional_members(model: type[Call]) -> list[Any]:
    types = member_types(model)
    types["run"] = Annotated[list[str], Meta(description="The command's words.")]
    return [(name, absent_instead_of_null(annotation), UNSET) for name, annotation in types.items()]


def _define_call_document() -> Any:
    description = "A call as it was sent, with all its headers. A secret, or a value that is not known, is a variable."
    signed = Annotated[bool | UnsetType, Meta(description="Present if the call must be signed. No signature is shown.")]
    return _define("CallDocument", description, [*_optional_members(Call), ("signed", signed, UNSET)])


def _define_step_document() -> Any:
    members = _optional_members(Step)
    members.append(("sent", Annotated[CallDocument | None, Meta(description="null if the step only writes files.")]))
    members.append(("poll", Annotated[CallDocument | None, Meta(description="The call that asked for its job.")]))
    members.append(("reply", ReplyDocument | None))
    description = "The keys that the step was written with, and its reply on the first executor that passed."
    return _define("StepDocument", description, members)


def _define_fixture_document() -> Any:
    members = [("name", str), ("files", dict[str, str]), ("setup", list[StepDocument])]
    return _define("FixtureDocument", "A fixture that an example is given. Its steps have no `reply`.", members)


def _define_example_document() -> Any:
    types = member_types(Example) | {
        "setup": list[StepDocument],
        "before": StepDocument | None,
        "readback": StepDocument | None,
        "after": list[StepDocument],
        "calls": list[StepDocument],
        "fixtures": Annotated[list[FixtureDocument], Meta(description="All that `given` needs, in running order.")],
        "script": Annotated[str | None, Meta(description="The address of a script that runs the example.")],
        "verification": Verification,
    }
    return _define("ExampleDocument", "The keys of an example, and how it was verified.", list(types.items()))


def _define_entry_document(name: str, model: type[Entry], row: type[EntryRow]) -> Any:
    """Define the class of an entry's JSON: its row, `format_version`, all other keys except `lint`, `examples`."""
    types: dict[str, Any] = {"format_version": int}
    types |= member_types(model, leave_out={*row.__struct_fields__, "lint", "examples"})
    types["examples"] = list[ExampleDocument]
    return _define(name, f"{model.family}/<name>.json", list(types.items()), base=row)


# A type checker cannot see into classes that are made at run time.
CallDocument: Any = _define_call_document()
StepDocument: Any = _define_step_document()
FixtureDocument: Any = _define_fixture_document()
ExampleDocument: Any = _define_example_document()
RefusalDocument: Any = _define_entry_document("RefusalDocument", Refusal, RefusalRow)
TopicDocument: Any = _define_entry_document("TopicDocument", Topic, TopicRow)


def to_json_bytes(document: object) -> bytes:
    """Write a document as the bytes of an indented JSON file."""
    text = indented_json(msgspec.to_builtins(document, builtin_types=[Number]), 1)
    # Half of a surrogate pair can only be written as an escape.
    return text.encode(errors="backslashreplace") + b"\n"


def catalog_document(content: SiteContent, urls: Urls) -> CatalogDocument:
    """Return the content of catalog.json."""
    catalog = content.catalog
    return CatalogDocument(
        format_version=FORMAT_VERSION,
        title=catalog.settings.title,
        summary=catalog.settings.summary,
        base_url=catalog.settings.base_url,
        guide_pointer=catalog.settings.guide_pointer,
        refusals=[RefusalRow(**_row_values(RefusalRow, content, entry, urls)) for entry in catalog.refusals],
        topics=[TopicRow(**_row_values(TopicRow, content, entry, urls)) for entry in catalog.topics],
    )


def entry_document(content: SiteContent, entry: Entry, urls: Urls, path: str = "") -> EntryRow:
    """Return an entry's `RefusalDocument` or `TopicDocument`. For a copy, `path` is the alias or `type` path."""
    document_class: type[EntryRow] = RefusalDocument if isinstance(entry, Refusal) else TopicDocument
    from_file = path or page_path(entry)
    computed = _computed_members(content, entry, urls, from_file)
    computed["format_version"] = FORMAT_VERSION
    computed["examples"] = []
    for view in content.example_views(entry):
        script = None
        if view.script and view.script.code:
            script = urls.link_to(script_path(entry, view.number, view.script.language), from_file)
        computed["examples"].append(_example_document(view.with_run_values, script))
    return document_class(**member_values(document_class, entry, computed))


def _row_values(row_class: type[EntryRow], content: SiteContent, entry: Entry, urls: Urls) -> dict[str, Any]:
    return member_values(row_class, entry, _computed_members(content, entry, urls, from_file="catalog.json"))


def _computed_members(content: SiteContent, entry: Entry, urls: Urls, from_file: str) -> dict[str, Any]:
    """Return the members that are not simply the value of one of the entry's keys."""
    page_url = urls.link_to(page_path(entry), from_file)
    members: dict[str, Any] = {
        "id": entry.id,
        "name": entry.name,
        "urls": EntryUrls(html=page_url, md=f"{page_url}.md", txt=f"{page_url}.txt", json=f"{page_url}.json"),
        "sections": [_section_row(entry, section, urls, from_file) for section in entry.sections],
        "verification": _entry_verification(content.summaries(entry)),
    }
    if entry.retired:
        members["retired"] = Retirement(entry.retired.since, entry.retired.use)
    if isinstance(entry, Refusal):
        members["type"] = entry.type_uri
        members["operations"] = content.operations(entry)
        if entry.nothing_landed:
            members["landed"] = "nothing"
    return members


def _entry_verification(summaries: list[VerificationSummary]) -> EntryVerification:
    versions = [summary.version for summary in summaries if summary.version]
    return EntryVerification(
        outcome=entry_outcome(summaries),
        unchecked=unchecked_in_all(summaries),
        recorded=any(summary.recorded for summary in summaries),
        version=next(iter(versions), None),
    )


def _section_row(topic: Entry, section: Section, urls: Urls, from_file: str) -> SectionRow:
    html_url = f"{urls.link_to(page_path(topic), from_file)}/#{section.id}"
    markdown_url = urls.link_to(markdown_path(topic, section), from_file)
    return SectionRow(section.id, section.title, SectionUrls(html_url, markdown_url))


def _example_document(view: ExampleView, script: str | None) -> Any:
    summary = view.verification
    computed = {
        "fixtures": [_fixture_document(view, fixture.name) for fixture in view.example.given_fixtures],
        "setup": _step_documents(view.steps_for(Purpose.SETUP)),
        "before": next(iter(_step_documents(view.steps_for(Purpose.WRONG_CALL))), None),
        "readback": next(iter(_step_documents(view.steps_for(Purpose.READBACK))), None),
        "after": _step_documents(view.steps_for(*AFTER)),
        "calls": _step_documents(view.steps_for(Purpose.CALL)),
        "script": script,
        "skip": view.example.skip or summary.skip,
        "verification": Verification(
            outcome=summary.outcome,
            checked=list(summary.checked),
            unchecked=summary.unchecked,
            executors=summary.passed_on,
            recorded=summary.recorded,
            version=summary.version,
        ),
    }
    return ExampleDocument(**member_values(ExampleDocument, view.example, computed))


def _fixture_document(view: ExampleView, name: str) -> Any:
    files, *setup = [step_view for step_view in view.steps_for(Purpose.FIXTURE) if step_view.fixture == name]
    return FixtureDocument(name=name, files=files.step.files, setup=_step_documents(setup))


def _step_documents(views: list[StepView]) -> list[Any]:
    return [_step_document(view) for view in views if view.label]


def _step_document(view: StepView) -> Any:
    sent = _call_document(view) if view.step.kind else None
    poll = _call_document(view.job) if view.job else None
    return StepDocument(**_call_members(view.step), sent=sent, poll=poll, reply=_shown_reply(view.replies))


def _call_document(view: StepView) -> Any:
    sent = view.sent
    # null only says that a header or a login of the executor is not sent.
    headers = {name: value for name, value in sent.headers.items() if value is not None}
    members = _call_members(structs.replace(sent, headers=headers, basic_auth=sent.basic_auth or UNSET))
    if view.is_signed:
        members["signed"] = True
    return CallDocument(**{name: value for name, value in members.items() if name in CallDocument.__struct_fields__})


def _call_members(step: Step) -> dict[str, Any]:
    members: dict[str, Any] = as_data(step)
    if step.run is not None:
        members["run"] = list(variables.split_command(step.run))
    return members


def _shown_reply(replies: dict[str, Reply]) -> ReplyDocument | None:
    if not replies:
        return None
    executor, reply = next(iter(replies.items()))
    first_reply = None
    if reply.first_reply:
        first_reply = FirstReplyDocument(**_reply_members(executor, reply.first_reply))
    return ReplyDocument(**_reply_members(executor, reply), first_reply=first_reply)


def _reply_members(executor: str, reply: Reply) -> dict[str, Any]:
    return {
        "executor": executor,
        "outcome": reply.outcome,
        "status": reply.status,
        "text": reply.text,
        "json": reply.json,
        "headers": reply.headers,
        "stdout": reply.stdout,
        "stderr": reply.stderr,
    }
