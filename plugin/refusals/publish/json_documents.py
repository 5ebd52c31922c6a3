"""The JSON that we publish. These classes are the contract, and the published schemas come from them."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from refusals.calls import Reply
from refusals.catalog import variables
from refusals.catalog.model import FORMAT_VERSION, CatalogModel, Entry, Refusal, Topic
from refusals.catalog.paths import page_path
from refusals.keys import as_data
from refusals.publish.example_view import ExampleView, StepView
from refusals.publish.site_content import SiteContent
from refusals.publish.site_urls import Urls, markdown_path
from refusals.publish.verification import Standing


class EntryUrls(Struct):
    """Absolute where the site or the catalog has an address, and otherwise relative to this file."""

    html: str
    md: str
    txt: str
    json: str


class SectionUrls(Struct):
    html: str
    md: str


class SectionRow(Struct):
    """A `##` heading of a topic. Its address is the topic's id, `#` and this id."""

    id: str
    title: str
    urls: SectionUrls


class Retirement(Struct):
    since: str | None
    use: str | None


@dataclass
class Row:
    id: str
    name: str
    title: str
    urls: EntryUrls
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    retired: Retirement | None


@dataclass
class RefusalRow(Row):
    code: str | None
    type: str | None
    status: int | None
    message: Annotated[str | None, Meta(description="{name} is a placeholder, and {{name}} a literal {name}.")]
    fields: dict[str, str]
    kind: Literal["slip", "finding", "detour", "reclassify"]


@dataclass
class TopicRow(Row):
    summary: str | None
    sections: list[SectionRow]


class CatalogDocument(Struct):
    """catalog.json: every entry of the catalog, in brief."""

    format_version: int
    title: str
    summary: str | None
    base_url: str | None
    refusals: list[RefusalRow]
    topics: list[TopicRow]


class ReplyDocument(Struct):
    """What the tool really answered, redacted."""

    executor: str
    outcome: Literal["ok", "refused", "broken"]
    status: int | None
    text: str
    json: Any
    headers: dict[str, str]
    stdout: str | None
    stderr: str | None


class StepDocument(Struct, kw_only=True):
    """The keys that the step was written with, and its reply on the first executor that passed."""

    tool: str | UnsetType = UNSET
    method: str | UnsetType = UNSET
    resource: str | UnsetType = UNSET
    request: str | UnsetType = UNSET
    run: Annotated[list[str], Meta(description="The command's words.")] | UnsetType = UNSET
    args: dict[str, Any] | list[Any] | str | UnsetType = UNSET
    headers: dict[str, str | None] | UnsetType = UNSET
    query: dict[str, str | list[str] | None] | UnsetType = UNSET
    json: Any = UNSET
    form: dict[str, str | list[str] | None] | UnsetType = UNSET
    body: str | UnsetType = UNSET
    stdin: str | UnsetType = UNSET
    files: dict[str, str] | UnsetType = UNSET
    save: dict[str, str] | UnsetType = UNSET
    expect: dict[str, Any] | UnsetType = UNSET
    repeat: int | UnsetType = UNSET
    note: str | UnsetType = UNSET
    reply: ReplyDocument | None


class Verification(Struct):
    """`passed` only if the example passed on every executor that it names."""

    outcome: Standing
    checked: Annotated[list[str], Meta(description="What was checked on at least one of `executors`.")]
    unchecked: Annotated[tuple[str, ...], Meta(description="What the entry states or implies, and was not checked.")]
    executors: Annotated[tuple[str, ...], Meta(description="The executors on which it passed.")]
    recorded: Annotated[bool, Meta(description="Whether it was verified when its replies were recorded.")]


class ExampleDocument(Struct):
    title: str | None
    executor: tuple[str, ...]
    files: dict[str, str]
    setup: list[StepDocument]
    before: StepDocument | None
    readback: StepDocument | None
    after: list[StepDocument]
    calls: list[StepDocument]
    other_codes: tuple[str, ...]
    refused_if: str | None
    skip: str | None
    verification: Verification


@dataclass
class _Whole:
    """What any entry's own file adds to its row. These are dataclasses, as a Struct takes fields from one base only."""

    format_version: int
    body: str | None
    see: tuple[str, ...]
    since: str | None
    skip: str | None
    executor: tuple[str, ...]
    refused_if: str | None


@dataclass
class RefusalDocument(_Whole, RefusalRow):
    """refusal/<name>.json"""

    contains: tuple[str, ...]
    channel: Literal["tool", "protocol"]
    why: str | None
    fix: tuple[str, ...]
    landed: Annotated[str | None, Meta(description="`nothing`, or a sentence that says what was applied.")]
    retry: Literal["never", "after_fix", "later"] | None
    does_not_mean: tuple[str, ...]
    procedure: tuple[str, ...]
    unlocks: tuple[str, ...]
    locks: tuple[str, ...]
    examples: list[ExampleDocument]


@dataclass
class TopicDocument(_Whole, TopicRow):
    """topic/<name>.json"""

    examples: list[ExampleDocument]


def catalog_document(catalog: CatalogModel, urls: Urls) -> CatalogDocument:
    settings = catalog.settings
    refusals = [RefusalRow(**_members(RefusalRow, entry, urls, "")) for entry in catalog.refusals]
    topics = [TopicRow(**_members(TopicRow, entry, urls, "")) for entry in catalog.topics]
    return CatalogDocument(FORMAT_VERSION, settings.title, settings.summary, settings.base_url, refusals, topics)


def entry_document(edition: SiteContent, entry: Entry, urls: Urls, path: str = "") -> RefusalDocument | TopicDocument:
    """`path` is where it will stand, if that is not the entry's own place."""
    model = RefusalDocument if isinstance(entry, Refusal) else TopicDocument
    examples = [_example(case) for case in edition.cases(entry)]
    origin = path or page_path(entry)
    return model(**_members(model, entry, urls, origin, format_version=FORMAT_VERSION, examples=examples))


def encoded(document: object) -> bytes:
    try:
        return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"
    except (UnicodeError, OverflowError):
        # Half a surrogate pair can only be written as an escape.
        return json.dumps(msgspec.to_builtins(document), indent=1).encode() + b"\n"


def _members(model: type[Row], entry: Entry, urls: Urls, origin: str, **made: Any) -> dict[str, Any]:
    page = urls.to(page_path(entry), origin)
    made["urls"] = EntryUrls(page, f"{page}.md", f"{page}.txt", f"{page}.json")
    made["retired"] = entry.retired and Retirement(entry.retired.since, entry.retired.use)
    if isinstance(entry, Refusal):
        made |= {"type": entry.type_uri, "landed": "nothing" if entry.nothing_landed else entry.landed}
    elif isinstance(entry, Topic):
        made["sections"] = [
            SectionRow(s.id, s.title, SectionUrls(f"{page}/#{s.id}", urls.to(markdown_path(entry, s), origin)))
            for s in entry.sections
        ]
    return {name: made[name] if name in made else getattr(entry, name) for name in model.__dataclass_fields__}


def _example(case: ExampleView) -> ExampleDocument:
    example, mark = case.example, case.mark
    return ExampleDocument(
        title=example.title,
        executor=example.executor,
        files=example.files,
        setup=[_step(move) for move in case.setup],
        before=_step(case.before) if case.before else None,
        readback=_step(case.readback) if case.readback else None,
        after=[_step(move) for move in case.after],
        calls=[_step(move) for move in case.calls],
        other_codes=example.other_codes,
        refused_if=example.refused_if,
        skip=example.skip or mark.skip,
        verification=Verification(mark.outcome, list(mark.checked), mark.unchecked, mark.executors, mark.recorded),
    )


def _step(move: StepView) -> StepDocument:
    written = as_data(move.step)
    if move.step.run is not None:
        written["run"] = list(variables.words(move.step.run))
    reply = next((_reply(executor, reply) for executor, reply in move.replies.items()), None)
    return StepDocument(**written, reply=reply)


def _reply(executor: str, reply: Reply) -> ReplyDocument:
    return ReplyDocument(
        executor, reply.outcome, reply.status, reply.text, reply.json, reply.headers, reply.stdout, reply.stderr
    )
