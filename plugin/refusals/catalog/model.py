"""The catalog's keys. The reader, the JSON Schemas and the manual's tables all come from these classes.

Declare a key with `keys.key()`. A class's `noun` is what diagnostics call it. The keys of a step are in `calls.py`,
and those of an executor in `executor_config.py`.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from msgspec import Meta, Struct, structs

from refusals.catalog.executor_config import ExecutorConfig, RefusedIf
from refusals.model.calls import Command, Files, Many, Step, Words, zero_or_one
from refusals.model.diagnostics import NOWHERE, Location
from refusals.model.keys import Key, declared_keys, key
from refusals.refused import GUIDE_POINTER

FORMAT_VERSION = 1
# In the `skip` of each draft that `import` writes.
NO_EXAMPLE_YET = "It has no example yet."
# The `skip` of a draft in which `probe` has only a wrong call.
NO_RIGHT_CALL_YET = "The probe found no right call yet."

# The keys of a refusal that an item of its `examples` may have too.
REPLACED_BY_AN_EXAMPLE = ("status", "message", "contains")
# The keys of an example that only a refusal may use, and those that only a topic may use.
REFUSAL_STEPS = ("before", "readback", "after", "other_codes", *REPLACED_BY_AN_EXAMPLE)
TOPIC_STEPS = ("calls",)

Name = Annotated[str, Meta(extra={"check": "name"})]
Operation = Annotated[str, Meta(extra={"check": "operation"})]
HttpStatus = Annotated[int, Meta(ge=100, le=599)]
Executors = Annotated[Many[Words], key("The executor to run on. With a list, an example must pass on each of them.")]
Given = Annotated[Many[Words], key("Fixtures of catalog.yml, which run before the example's `setup`.")]

_EXAMPLES = "The examples. If there is only one, you can write its keys directly on the entry."
_NOT_A_LETTER_OR_DIGIT = re.compile(r"[\W_]")


class Fixture(Struct, frozen=True, kw_only=True):
    """A state that several examples start from, under a name in catalog.yml."""

    noun: ClassVar[str] = "a fixture"

    given: Annotated[Many[Words], key("Other fixtures, which run first.")] = ()
    files: Files = {}
    setup: Annotated[Many[Step], key("Steps that prepare the state.")] = ()
    name: str = ""
    where: Location = NOWHERE


class Example(Struct, frozen=True, kw_only=True):
    """Calls that prove an entry.

    Once loaded, `executor`, `refused_if` and `skip` hold what the example inherits, and every step has a call.
    `given` starts with the entry's, and `given_fixtures` has all that those names need, in running order.
    """

    noun: ClassVar[str] = "an example"

    title: Annotated[str | None, key("What the example shows.", prose=True)] = None
    executor: Executors = ()
    given: Given = ()
    files: Files = {}
    setup: Annotated[Many[Step], key("Steps that prepare the state.")] = ()
    before: Annotated[Step | None, key("The wrong call, which must be refused.")] = None
    readback: Annotated[Step | None, key("A call that shows what landed.")] = None
    after: Annotated[Many[Step], key("The right calls, which must succeed.")] = ()
    calls: Annotated[Many[Step], key("A topic's calls, which must all succeed.")] = ()
    other_codes: Annotated[Many[Words], key("Other codes that the same reply carries, or `any`.")] = ()
    status: Annotated[HttpStatus | None, key("Replaces the entry's `status` for this example.")] = None
    message: Annotated[
        str | None, key("Replaces the entry's `message` for this example.", check="message", prose=True)
    ] = None
    contains: Annotated[Many[Words], key("Replaces the entry's `contains` for this example.", prose=True)] = ()
    refused_if: RefusedIf = None
    skip: Annotated[str | None, key("Why this example cannot be run.", check="reason", prose=True)] = None
    given_fixtures: tuple[Fixture, ...] = ()
    where: Location = NOWHERE

    @property
    def steps(self) -> tuple[Step, ...]:
        """All of its steps, from those of its fixtures to `calls`."""
        return (*self.all_setup, *zero_or_one(self.before), *zero_or_one(self.readback), *self.after, *self.calls)

    @property
    def own_steps(self) -> tuple[Step, ...]:
        """Its steps without those of its fixtures."""
        return (*self.setup, *zero_or_one(self.before), *zero_or_one(self.readback), *self.after, *self.calls)

    @property
    def file_names(self) -> set[str]:
        """The paths of the files that it, its fixtures and its steps write."""
        names = set(self.files)
        for fixture in self.given_fixtures:
            names.update(fixture.files)
        for step in self.steps:
            names.update(step.files)
        return names

    @property
    def all_setup(self) -> tuple[Step, ...]:
        """The `setup` of each of its fixtures, and then its own."""
        steps: list[Step] = []
        for fixture in self.given_fixtures:
            steps += fixture.setup
        return (*steps, *self.setup)


class Retired(Struct, frozen=True, kw_only=True):
    """Marks an entry that no longer applies."""

    since: Annotated[str | None, key("The version or date since which it no longer applies.")] = None
    use: Annotated[Words | None, key("The id of the entry that replaces it.")] = None
    where: Location = NOWHERE


class EntryLint(Struct, frozen=True, kw_only=True):
    """Lint settings of one entry."""

    noun: ClassVar[str] = "an entry's `lint`"

    ignore: Annotated[Many[Words], key("Lint codes that do not apply here.")] = ()
    where: Location = NOWHERE


class Section(Struct, frozen=True):
    """A `##` heading of a topic's body, and the Markdown under it."""

    id: str
    title: str
    text: str


class Entry(Struct, frozen=True, kw_only=True):
    """What refusals and topics share. `path` is the file's, relative to the catalog's folder."""

    family: ClassVar[Literal["refusal", "topic"]]
    noun: ClassVar[str]

    title: Annotated[Words, key("What the entry is about, in a few words.", prose=True)]
    body: Annotated[str | None, key("Markdown. In a .md file, the text after the front matter.", markdown=True)] = None
    see: Annotated[Many[Words], key("Ids of related entries, with an optional #section.")] = ()
    tags: Annotated[Many[Words], key("Words that readers can filter the index by.")] = ()
    since: Annotated[str | None, key("The version or date in which it was added.")] = None
    aliases: Annotated[Many[Name], key("Former names. Their URLs keep working.")] = ()
    retired: Annotated[Retired | None, key("It no longer applies. Its page stays, and its examples do not run.")] = None
    skip: Annotated[str | None, key("Why this entry's examples cannot be run.", check="reason", prose=True)] = None
    executor: Executors = ()
    given: Given = ()
    refused_if: RefusedIf = None
    lint: Annotated[EntryLint, key("Lint settings of this entry.")] = EntryLint()
    examples: Annotated[tuple[Example, ...], key(_EXAMPLES)] = ()
    name: str = ""
    path: str = ""
    sections: tuple[Section, ...] = ()
    where: Location = NOWHERE

    @property
    def id(self) -> str:
        """What links call it, such as `refusal.stale`."""
        return f"{self.family}.{self.name}"

    @property
    def group(self) -> str:
        """The sub-folder that groups it in the index, or an empty string."""
        return "/".join(self.path.split("/")[1:-1])

    def for_example(self, example: Example) -> Self:
        """Return the entry as it applies to one example, whose `message`, `contains` and `status` replace its own."""
        replaced = [name for name in REPLACED_BY_AN_EXAMPLE if name in example.where.keys]
        if not replaced:
            return self
        positions = self.where.keys | {name: example.where.keys[name] for name in replaced}
        values = {name: getattr(example, name) for name in replaced}
        return structs.replace(self, where=structs.replace(self.where, keys=positions), **values)

    @property
    def variants(self) -> list[Self]:
        """The entry itself, and then `for_example` of each example that replaces one of its keys."""
        replaced = [self.for_example(example) for example in self.examples]
        return [self, *(variant for variant in replaced if variant is not self)]

    @property
    def markdown(self) -> list[tuple[str, str]]:
        """The key and the text of each piece of Markdown. The body comes last."""
        pieces = []
        for declared in _markdown_keys(type(self)):
            texts = declared.value_in(self)
            if not isinstance(texts, tuple | list):
                texts = [texts]
            for text in texts:
                if text:
                    pieces.append((declared.name, text))
        return pieces


class Topic(Entry, frozen=True, kw_only=True):
    """A page of the manual that refusals point to."""

    family = "topic"
    noun = "a topic"

    summary: Annotated[str | None, key("What the topic covers, in a sentence or two.", markdown=True)] = None
    examples: Annotated[tuple[Example, ...], key(_EXAMPLES, omit=REFUSAL_STEPS)] = ()


class Refusal(Entry, frozen=True, kw_only=True):
    """One way in which the tool says no. `type` is as written; `type_uri` is what a reply carries."""

    family = "refusal"
    noun = "a refusal"

    code: Annotated[Words | None, key("The code in the reply. Default: the entry's name. null: it has no code.")] = None
    type: Annotated[
        str | None, key("The problem type URI. Default: base_url + refusal/<name>. null: it has none.", check="uri")
    ] = None
    status: Annotated[HttpStatus | None, key("The HTTP status, checked on HTTP replies.")] = None
    message: Annotated[
        str | None, key("The exact message. {name} matches any non-empty text.", check="message", prose=True)
    ] = None
    contains: Annotated[
        Many[Words], key("Text that the reply must contain, if you do not control the message.", prose=True)
    ] = ()
    kind: Annotated[
        Literal["slip", "finding", "detour", "reclassify"],
        key(
            "`slip`: the call was wrong. `finding`: the refusal is the answer, so report it and stop. "
            "`detour`: this case needs a special procedure. `reclassify`: this is a different task."
        ),
    ] = "slip"
    channel: Annotated[
        Literal["tool", "protocol", "http"],
        key(
            "How an MCP server sends it. `tool`: as a result with isError. `protocol`: as a JSON-RPC error. "
            "`http`: as an HTTP 401 or 403."
        ),
    ] = "tool"
    operations: Annotated[
        Many[Operation],
        key("Operations that refuse with it, besides those of its examples: `POST /docs/{id}/send`, or a tool's name."),
    ] = ()
    why: Annotated[str | None, key("Why the tool refuses, in Markdown.", markdown=True)] = None
    fix: Annotated[Many[Words], key("What to do about it, in Markdown. A list gives alternatives.", markdown=True)] = ()
    landed: Annotated[Words | None, key("`nothing`, or a sentence that says what was applied.", prose=True)] = None
    retry: Annotated[
        Literal["never", "after_fix", "later"] | None,
        key(
            "Whether to call again. `never`: no call can succeed. `after_fix`: call again after the fix. "
            "`later`: wait, then call again. With `never` or `later`, an example may leave out `after`."
        ),
    ] = None
    does_not_mean: Annotated[Many[Words], key("Wrong conclusions that a reader could easily draw.", prose=True)] = ()
    fields: Annotated[
        dict[str, str], key("The data that the refusal carries: each name, with its description.", prose=True)
    ] = {}
    headers: Annotated[
        dict[str, Words],
        key("HTTP headers of the refusal, each with its text. {name} matches any non-empty text.", check="headers"),
    ] = {}
    procedure: Annotated[Many[Words], key("Steps to follow in order, in Markdown.", markdown=True)] = ()
    unlocks: Annotated[Many[Words], key("Tools to use after this refusal.")] = ()
    locks: Annotated[Many[Words], key("Tools not to use after this refusal.")] = ()
    examples: Annotated[tuple[Example, ...], key(_EXAMPLES, omit=TOPIC_STEPS)] = ()
    type_uri: str | None = None

    @property
    def has_default_type(self) -> bool:
        """Whether its type URI is made from `base_url`. With `type: null` it is not, and there is none."""
        return "type" not in self.where.keys

    @property
    def is_unfinished(self) -> bool:
        """Whether it still lacks an example, which `new`, `probe` and `import` may add."""
        return not self.examples and not self.retired

    @property
    def is_imported_draft(self) -> bool:
        """Whether it is unfinished and still has the `skip` that `import` gave it."""
        return self.is_unfinished and NO_EXAMPLE_YET in (self.skip or "")

    @property
    def nothing_landed(self) -> bool:
        """Whether `landed` says "nothing", in any letter case and with any punctuation."""
        return _NOT_A_LETTER_OR_DIGIT.sub("", self.landed or "").lower() == "nothing"


class Lint(Struct, frozen=True, kw_only=True):
    """Lint settings of the catalog."""

    ignore: Annotated[Many[Words], key("Lint codes that do not apply to this catalog.")] = ()
    max_words: Annotated[int, Meta(ge=1), key("The most words that a refusal may show to an agent.")] = 120
    banned: Annotated[Many[Words], key("Words and phrases that no entry may use.")] = ()
    where: Location = NOWHERE


class CoverageSearch(Struct, frozen=True, kw_only=True):
    """What `refusals coverage` searches if it is given no source."""

    noun: ClassVar[str] = "`coverage`"

    paths: Annotated[Many[Words], key("The tool's source files, folders or globs, from the catalog's folder.")] = ()
    regex: Annotated[
        Words | None,
        key("Its first group is the code. It searches `paths`, or else the output of `command`.", check="regex"),
    ] = None
    command: Annotated[Command | None, key("A command that prints the codes. It runs in the catalog's folder.")] = None
    ignore: Annotated[Many[Words], key("Codes to leave out, or patterns such as `legacy_*`.")] = ()
    where: Location = NOWHERE


class CatalogSettings(Struct, frozen=True, kw_only=True):
    """The keys of catalog.yml. Once loaded, `base_url` is resolved and ends in a slash."""

    noun: ClassVar[str] = "catalog.yml"

    format_version: Annotated[int, Meta(ge=1), key("The version of the catalog format.")] = FORMAT_VERSION
    title: Annotated[Words, key("The name of the tool or API.", prose=True)] = "Errors"
    summary: Annotated[str | None, key("What the tool does, in a sentence.", prose=True)] = None
    base_url: Annotated[str | None, key("The site's permanent public address. Type URIs are made from it.")] = None
    executor: Annotated[Many[Words], key("The default executor for entries. Optional if there is only one.")] = ()
    executors: Annotated[dict[str, ExecutorConfig], key("The ways to call the tool, each under a name.")] = {}
    fixtures: Annotated[dict[str, Fixture], key("States that examples start from, each under a name for `given`.")] = {}
    guide_pointer: Annotated[
        str | None,
        key(
            "The last line of a refusal that the tool raises from the catalog. `{id}` is the entry's id, and `{url}` "
            "the address of its Markdown version. `null` leaves the line out.",
            check="pointer",
            keeps_null=True,
        ),
    ] = GUIDE_POINTER
    lint: Annotated[Lint, key("Lint settings.")] = Lint()
    coverage: Annotated[CoverageSearch, key("What a bare `refusals coverage` searches.")] = CoverageSearch()
    accept_breaking: Annotated[
        dict[str, Words], key("Breaking changes made on purpose: the name that `refusals diff` shows, with the reason.")
    ] = {}
    where: Location = NOWHERE


class CatalogModel(Struct, frozen=True, kw_only=True):
    """A loaded catalog."""

    folder: Path
    settings: CatalogSettings
    # The entries that have no errors, by id, in the order of their paths.
    entries: dict[str, Entry] = {}
    # Former id to id.
    aliases: dict[str, str] = {}
    # The entries that could be read, but have errors.
    invalid_entries: tuple[Entry, ...] = ()

    @property
    def refusals(self) -> list[Refusal]:
        """The refusals among `entries`."""
        return [entry for entry in self.entries.values() if isinstance(entry, Refusal)]

    @property
    def topics(self) -> list[Topic]:
        """The topics among `entries`."""
        return [entry for entry in self.entries.values() if isinstance(entry, Topic)]

    def get(self, address: str) -> Entry | None:
        """Return the entry with this id or former id. A #section is ignored."""
        id = address.partition("#")[0]
        return self.entries.get(self.aliases.get(id, id))

    def with_executors(self, configs: Iterable[ExecutorConfig]) -> "CatalogModel":
        """Return a copy in which these take the place of the executors that have their names."""
        executors = self.settings.executors | {config.name: config for config in configs}
        return structs.replace(self, settings=structs.replace(self.settings, executors=executors))


@cache
def _markdown_keys(model: type[Entry]) -> list[Key]:
    marked = [declared for declared in declared_keys(model) if declared.markdown]
    return sorted(marked, key=lambda declared: declared.name == "body")


def in_running_order(names: Iterable[str], fixtures: Mapping[str, Fixture]) -> tuple[Fixture, ...]:
    """Return the named fixtures and all that they are `given`, each once and after those that it needs.

    Unknown names and cycles are passed over, because `consistency` reports them.
    """
    ordered: list[Fixture] = []
    seen: set[str] = set()
    # Each item is a name, and whether all that it needs has been dealt with.
    pending = [(name, False) for name in reversed(list(names))]
    while pending:
        name, is_ready = pending.pop()
        if is_ready:
            ordered.append(fixtures[name])
        elif name in fixtures and name not in seen:
            seen.add(name)
            pending.append((name, True))
            pending += [(needed, False) for needed in reversed(fixtures[name].given)]
    return tuple(ordered)
