"""The catalog's keys. The reader, the JSON Schemas and the manual's tables all come from these classes."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from refusals.calls import Command, Expect, Expression, Files, Many, Step, Words
from refusals.diagnostics import NOWHERE, Location

FORMAT_VERSION = 1

REFUSAL_STEPS = ("before", "readback", "after", "other_codes")
TOPIC_STEPS = ("calls",)

Name = Annotated[str, Meta(extra={"check": "name"})]
Reason = Annotated[str, Meta(extra={"check": "reason"})]
Seconds = Annotated[float, Meta(gt=0, le=86400)]
Executors = Annotated[Many[Words], Meta(description="The executor to run on. With a list, it must hold on each.")]
RefusedIf = Annotated[
    Expression | None, Meta(description="An expression that turns a success of before, after or calls into a refusal.")
]


class Example(Struct, frozen=True, kw_only=True):
    """Once loaded, `executor`, `refused_if` and `skip` hold what the example inherits, and every step has a call."""

    title: Annotated[str | None, Meta(description="What the example shows.")] = None
    executor: Executors = ()
    files: Files = {}
    setup: Annotated[Many[Step], Meta(description="Steps that prepare the state.")] = ()
    before: Annotated[Step | None, Meta(description="The wrong call, which must be refused.")] = None
    readback: Annotated[Step | None, Meta(description="A call that shows what landed.")] = None
    after: Annotated[Many[Step], Meta(description="The right calls, which must succeed.")] = ()
    calls: Annotated[Many[Step], Meta(description="A topic's calls, which must all succeed.")] = ()
    other_codes: Annotated[Many[Words], Meta(description="Further codes in the same reply, or `any`.")] = ()
    refused_if: RefusedIf = None
    skip: Annotated[Reason | None, Meta(description="Why this example cannot be run.")] = None
    where: Location = NOWHERE

    @property
    def steps(self) -> tuple[Step, ...]:
        single = (step for step in (self.before, self.readback) if step)
        return (*self.setup, *single, *self.after, *self.calls)


class Retired(Struct, frozen=True, kw_only=True):
    """Marks an entry that no longer applies."""

    since: Annotated[str | None, Meta(description="The version or date since which it no longer applies.")] = None
    use: Annotated[Words | None, Meta(description="The id of the entry that takes its place.")] = None
    where: Location = NOWHERE


class EntryLint(Struct, frozen=True, kw_only=True):
    """Lint settings of one entry."""

    ignore: Annotated[Many[Words], Meta(description="Lint codes that do not apply here.")] = ()
    where: Location = NOWHERE


class Section(Struct, frozen=True):
    """A `##` heading of a topic's body, and the Markdown under it."""

    id: str
    title: str
    text: str


class Entry(Struct, frozen=True, kw_only=True):
    """What refusals and topics share. `path` is the file's, relative to the catalog's folder."""

    family: ClassVar[Literal["refusal", "topic"]]

    title: Annotated[Words, Meta(description="What it is about, in a few words.")]
    body: Annotated[str | None, Meta(description="Markdown. In a .md file, the text after the front matter.")] = None
    see: Annotated[Many[Words], Meta(description="Ids of related entries, with an optional #section.")] = ()
    tags: Annotated[Many[Words], Meta(description="Words to filter the index by.")] = ()
    since: Annotated[str | None, Meta(description="The version or date that brought it in.")] = None
    aliases: Annotated[Many[Name], Meta(description="Former names, whose URLs keep working.")] = ()
    retired: Annotated[Retired | None, Meta(description="No longer applies. The page stays; examples are not run.")] = (
        None
    )
    skip: Annotated[Reason | None, Meta(description="Why this entry's examples cannot be run.")] = None
    executor: Executors = ()
    refused_if: RefusedIf = None
    lint: Annotated[EntryLint, Meta(description="Lint settings of this entry.")] = EntryLint()
    examples: Annotated[
        tuple[Example, ...], Meta(description="Examples. A single one's keys may stand on the entry.")
    ] = ()
    name: str = ""
    path: str = ""
    sections: tuple[Section, ...] = ()
    where: Location = NOWHERE

    @property
    def id(self) -> str:
        return f"{self.family}.{self.name}"

    @property
    def group(self) -> str:
        """The sub-folder that groups it in the index, or an empty string."""
        return "/".join(self.path.split("/")[1:-1])

    @property
    def markdown(self) -> list[tuple[str, str]]:
        """Each piece of Markdown, with its key."""
        return [("body", self.body)] if self.body else []


class Topic(Entry, frozen=True, kw_only=True):
    """A page of the manual that refusals point to."""

    family = "topic"

    summary: Annotated[str | None, Meta(description="What the topic covers, in a sentence or two.")] = None
    examples: Annotated[
        tuple[Example, ...],
        Meta(description="Examples. A single one's keys may stand on the entry.", extra={"omit": REFUSAL_STEPS}),
    ] = ()

    @property
    def markdown(self) -> list[tuple[str, str]]:
        return [(key, text) for key, text in (("summary", self.summary), ("body", self.body)) if text]


class Refusal(Entry, frozen=True, kw_only=True):
    """One way in which the tool says no. `type` is as written; `type_uri` is what goes on the wire."""

    family = "refusal"

    code: Annotated[Words | None, Meta(description="What the wire says. Default: the name. null: it carries none.")] = (
        None
    )
    type: Annotated[
        str | None,
        Meta(description="The problem type URI. Default: base_url + refusal/<name>.", extra={"check": "uri"}),
    ] = None
    status: Annotated[
        Annotated[int, Meta(ge=100, le=599)] | None, Meta(description="The HTTP status, checked on HTTP replies.")
    ] = None
    message: Annotated[
        str | None,
        Meta(description="The exact words. {name} stands for any non-empty text.", extra={"check": "message"}),
    ] = None
    contains: Annotated[
        Many[Words], Meta(description="Text that the reply must hold, where the words are not yours.")
    ] = ()
    kind: Annotated[
        Literal["slip", "finding", "detour", "reclassify"],
        Meta(description="A wrong call, something to report, a special procedure, or a different task."),
    ] = "slip"
    channel: Annotated[
        Literal["tool", "protocol"], Meta(description="On MCP: an isError result, or a JSON-RPC error.")
    ] = "tool"
    why: Annotated[str | None, Meta(description="Why the tool refuses, in Markdown.")] = None
    fix: Annotated[Many[Words], Meta(description="One way forward or a list of them, in Markdown.")] = ()
    landed: Annotated[Words | None, Meta(description="`nothing`, or a sentence that says what was applied.")] = None
    retry: Annotated[
        Literal["never", "after_fix", "later"] | None,
        Meta(description="Whether to call again. Only with `never` may an example leave out `after`."),
    ] = None
    does_not_mean: Annotated[Many[Words], Meta(description="The believable wrong conclusions.")] = ()
    fields: Annotated[dict[str, str], Meta(description="Evidence that the refusal carries: name to description.")] = {}
    procedure: Annotated[Many[Words], Meta(description="Ordered steps, in Markdown.")] = ()
    unlocks: Annotated[Many[Words], Meta(description="Tools to use now.")] = ()
    locks: Annotated[Many[Words], Meta(description="Tools not to use now.")] = ()
    examples: Annotated[
        tuple[Example, ...],
        Meta(description="Examples. A single one's keys may stand on the entry.", extra={"omit": TOPIC_STEPS}),
    ] = ()
    type_uri: str | None = None

    @property
    def nothing_landed(self) -> bool:
        return re.sub(r"[\W_]", "", self.landed or "").lower() == "nothing"

    @property
    def markdown(self) -> list[tuple[str, str]]:
        pieces = [("why", self.why), *(("fix", text) for text in self.fix)]
        pieces += [*(("procedure", text) for text in self.procedure), ("body", self.body)]
        return [(key, text) for key, text in pieces if text]


class ExecutorConfig(Struct, frozen=True, kw_only=True):
    """The keys that all executors have. `own` holds the rest as written, with variables unresolved."""

    uses: Annotated[Words, Meta(description="python, cli, http, mcp, an entry point's name, or module:Class.")]
    code_at: Annotated[Expression | None, Meta(description="An expression that finds the code, or a list of them.")] = (
        None
    )
    code_regex: Annotated[
        str | None, Meta(description="A regex whose group 1 is a code.", extra={"check": "code_regex"})
    ] = None
    message_at: Annotated[
        Expression | None, Meta(description="Finds the message. Default: json.detail, json.message, text.")
    ] = None
    refused_if: RefusedIf = None
    every_refusal: Annotated[Expect | None, Meta(description="What each before's reply must meet.")] = None
    files: Files = {}
    setup: Annotated[Many[Step], Meta(description="Steps that come before each example's own.")] = ()
    readback: Annotated[Step | None, Meta(description="For examples that claim `nothing` landed and have none.")] = None
    guards: Annotated[Many[Words], Meta(description="Arguments, headers or flags that a fix must not drop.")] = ()
    start: Annotated[Command | None, Meta(description="A server to launch.")] = None
    ready_path: Annotated[Words | None, Meta(description="A path that answers 2xx once the server is ready.")] = None
    start_timeout: Annotated[Seconds, Meta(description="Seconds to wait for a start.", extra={"deferred": True})] = 30
    cwd: Annotated[Words | None, Meta(description="Where the tool runs. Default: ${tmp}.")] = None
    env: Annotated[dict[str, str | None], Meta(description="Variables on top of ours. null removes one.")] = {}
    timeout: Annotated[Seconds, Meta(description="Seconds that a call may take.", extra={"deferred": True})] = 30
    isolate: Annotated[
        Literal["example", "shared"], Meta(description="A new sandbox for each example, or one for all in turn.")
    ] = "example"
    reset: Annotated[Many[Step], Meta(description="Steps between the examples of a shared sandbox.")] = ()
    secrets: Annotated[Many[Words], Meta(description="Variables never to show: saved ones, or env.NAME.")] = ()
    redact: Annotated[
        dict[str, str], Meta(description="Regex to replacement, applied to replies.", extra={"check": "redact"})
    ] = {}
    public_url: Annotated[Words | None, Meta(description="The address that pages show for `url`.")] = None
    name: str = ""
    own: dict[str, Any] = {}
    own_nodes: Any = None
    where: Location = NOWHERE

    @property
    def fixed_address(self) -> bool:
        """Whether it has a `url` that names no free port of ours."""
        return "url" in self.own and "${port" not in str(self.own["url"])

    @property
    def external(self) -> bool:
        """Whether it talks to a server that we did not start."""
        return self.fixed_address and self.start is None

    @property
    def saves(self) -> set[str]:
        """The variables that its `setup` saves."""
        return {name for step in self.setup for name in step.save}

    @property
    def shared(self) -> bool:
        return self.isolate == "shared" or self.external

    @property
    def steps(self) -> tuple[Step, ...]:
        return (*self.setup, *filter(None, [self.readback]), *self.reset)


class Lint(Struct, frozen=True, kw_only=True):
    """Lint settings of the catalog."""

    ignore: Annotated[Many[Words], Meta(description="Lint codes that do not apply to this catalog.")] = ()
    max_words: Annotated[int, Meta(ge=1, description="The most words that a refusal may put before an agent.")] = 120
    banned: Annotated[Many[Words], Meta(description="Words and phrases that no entry may use.")] = ()
    where: Location = NOWHERE


class CatalogSettings(Struct, frozen=True, kw_only=True):
    """catalog.yml. Once loaded, `base_url` is resolved and ends in a slash."""

    format_version: Annotated[int, Meta(ge=1, description="The version of the catalog format.")] = FORMAT_VERSION
    title: Annotated[Words, Meta(description="The name of the tool or API.")] = "Errors"
    summary: Annotated[str | None, Meta(description="What the tool does, in a sentence.")] = None
    base_url: Annotated[str | None, Meta(description="The permanent public root, from which type URIs are made.")] = (
        None
    )
    executor: Annotated[
        Many[Words], Meta(description="The default for entries. Optional where there is only one.")
    ] = ()
    executors: Annotated[dict[str, ExecutorConfig], Meta(description="Name to the way of calling the tool.")] = {}
    lint: Annotated[Lint, Meta(description="Lint settings.")] = Lint()
    accept_breaking: Annotated[
        dict[str, Words], Meta(description="Breaking changes made on purpose: the name that diff gives one, to why.")
    ] = {}
    where: Location = NOWHERE


class CatalogModel(Struct, frozen=True, kw_only=True):
    """`entries` maps ids to the entries without errors, in path order; `aliases` maps former ids to ids."""

    folder: Path
    settings: CatalogSettings
    entries: dict[str, Entry] = {}
    aliases: dict[str, str] = {}
    faulty: tuple[Entry, ...] = ()

    @property
    def refusals(self) -> list[Refusal]:
        return [entry for entry in self.entries.values() if isinstance(entry, Refusal)]

    @property
    def topics(self) -> list[Topic]:
        return [entry for entry in self.entries.values() if isinstance(entry, Topic)]

    def get(self, address: str) -> Entry | None:
        """The entry with this id or former id. A #section is ignored."""
        id = address.partition("#")[0]
        return self.entries.get(self.aliases.get(id, id))
