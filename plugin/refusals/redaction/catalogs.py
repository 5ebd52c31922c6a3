"""Finds a catalog's secrets without running anything, and makes the copy that pages, the guide and `diff` show."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec import Struct, structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Entry, Fixture
from refusals.model.calls import Expect, Step, all_replies
from refusals.model.diagnostics import Finding, Location, Problem
from refusals.model.results import Result
from refusals.redaction import names, places
from refusals.redaction.redactor import Numbers, Redactor, without_secret_defaults
from refusals.redaction.search import Credential, Search, Source

Model = TypeVar("Model", bound=Struct)

# The fields from which pages show calls and files.
_SHOWN_OF_AN_EXAMPLE = ("files", "setup", "before", "readback", "after", "calls")
_SHOWN_OF_A_FIXTURE = ("files", "setup")
_SHOWN_OF_AN_EXECUTOR = ("own", "files", "templates", "setup", "readback", "reset", "poll")
_SHOWN_IN_A_SCRIPT = ("env", "cwd")


def for_catalog(catalog: CatalogModel, environ: Mapping[str, str] = os.environ) -> Redactor:
    """Return a redactor that knows the catalog's secrets, and those that its tools will inherit."""
    configs = catalog.settings.executors.values()
    rule_texts = [text for config in configs for text in config.redact.values()]
    redactor = Redactor(catalog.settings.base_url or "", rule_texts)
    references: set[str] = set()
    found: list[Credential] = []
    steps: list[Step] = []
    for config in configs:
        _hide_named_secrets(redactor, config, environ)
        references.update(variables.references((config.own, config.start_settings)))
        found += _in_executor(config)
        steps += (*config.service_steps, *config.steps)
    for fixture in catalog.settings.fixtures.values():
        found += _in_files(fixture.files)
        steps += fixture.setup
    for entry in (*catalog.entries.values(), *catalog.invalid_entries):
        for example in entry.examples:
            found += _in_files(example.files)
            steps += example.steps
    for step in steps:
        references.update(variables.in_step(step))
        found += places.sent_by(step)
        found += _in_files(step.files)

    sent_as_credentials = set(variables.references([credential.secret for credential in found]))
    for reference in references:
        with contextlib.suppress(variables.Unset):
            value = variables.from_env(reference, environ)
            redactor.learn_variable(reference, value, is_credential=reference in sent_as_credentials)
    # One with a variable in it is learnt when it is sent, because only then is its value known.
    redactor.learn(credential for credential in found if "${" not in credential.secret)
    redactor.learn_inherited({name: _as_printed(value) for name, value in environ.items()})
    return redactor


def _in_executor(config: ExecutorConfig) -> Iterator[Credential]:
    yield from places.find(places.in_own_keys(config), config.own)
    yield from places.find(Search.data, config.env)
    yield from places.find(places.in_command, config.start or ())
    yield from _in_files(config.files)
    yield from _in_files(config.templates)
    for service in config.services:
        yield from places.find(Search.data, service.env)
        yield from places.find(places.in_command, service.start)


def _in_files(files: Mapping[str, str]) -> Iterator[Credential]:
    for text in files.values():
        yield from places.find(Search.text, text, Source.OUTPUT)


def learn_from_recording(redactor: Redactor, catalog: CatalogModel, recorded: Result) -> None:
    """Learn the secrets that a recording still holds, because it was made before they were known as such."""
    config = catalog.settings.executors.get(recorded.executor or "")
    # As in a run, what is too short to be sought stays with its own example.
    sandbox = redactor.child()
    for exchange in recorded.exchanges:
        for reply in all_replies(exchange.reply):
            sandbox.learn_reply(reply)
    if config and recorded.saved:
        sandbox.learn(_saved_credentials(catalog.entries[recorded.entry], config, recorded.saved))


def _saved_credentials(entry: Entry, config: ExecutorConfig, saved: Mapping[str, Any]) -> Iterator[Credential]:
    """Yield the credentials that the entry's steps and its executor send, with the saved values filled in."""

    def lookup(reference: str) -> Any:
        return saved.get(reference, variables.as_written(reference))

    yield from places.find(Search.data, dict(saved))
    yield from places.find(Search.data, {"secret": [saved[name] for name in saved.keys() & config.secrets]})
    yield from places.find(places.in_own_keys(config), variables.fill(config.own, lookup, typed=False))
    steps = list(config.steps)
    for example in entry.examples:
        steps += example.steps
    for step in steps:
        if variables.in_call(step):
            # A command that cannot be split is an error of the catalog, which `diff` reads all the same.
            with contextlib.suppress(ValueError):
                call = variables.fill_call(step, lookup)
                # Once percent-encoded, `${env.KEY}` or `[redacted]` would look like a real credential.
                request = variables.fill(step.request, lookup, typed=False)
                yield from places.sent_by(structs.replace(call, request=request))


def _hide_named_secrets(redactor: Redactor, config: ExecutorConfig, environ: Mapping[str, str]) -> None:
    for secret in config.secrets:
        name = secret.removeprefix("env.")
        values = [_as_printed(environ.get(name, "")), config.env.get(name)]
        values += [service.env.get(name) for service in config.services]
        for value in values:
            if value and "${" not in value:
                redactor.hide(value, f"${{env.{name}}}")


def _as_printed(value: str) -> str:
    """Return a value of the environment as it stands in a catalog or a reply, which are UTF-8 in every locale."""
    return os.fsencode(value).decode("utf-8", "surrogateescape")


class RedactedCatalog(CatalogModel, frozen=True, kw_only=True):
    """A catalog whose steps and files have no secret, and whose words have passed the gate. It cannot be run.

    Only `for_display` makes one, and every renderer takes this class.
    """


def for_display(catalog: CatalogModel, redactor: Redactor) -> RedactedCatalog:
    """Return the catalog as it is published. Raises `Problem` for each entry whose own words hold a secret.

    Different credentials get different numbers. Those of catalog.yml have the same number on every page.
    """
    executor_fields = (*_SHOWN_OF_AN_EXECUTOR, *_SHOWN_IN_A_SCRIPT)
    shown = _redact_catalog(catalog, _ModelRedactor(redactor, numbers={}), executor_fields)
    settings = shown.settings
    executors = [[getattr(config, field) for field in executor_fields] for config in settings.executors.values()]
    words = (settings.title, settings.summary, settings.guide_pointer, settings.fixtures, executors)
    to_check = [(words, "catalog.yml", settings.where)]
    findings: list[Finding] = []
    for value, what, where in [*to_check, *((entry, id, entry.where) for id, entry in shown.entries.items())]:
        try:
            # It has every field, also one that is added later, but not the text of the file.
            redactor.gate(repr(value), what, where)
        except Problem as problem:
            findings += problem.findings
    if findings:
        raise Problem(*findings)
    return RedactedCatalog(**structs.asdict(shown))


def exposed_secrets(catalog: CatalogModel, redactor: Redactor) -> list[Finding]:
    """Return the errors with which the gate would stop a build."""
    try:
        for_display(catalog, redactor)
    except Problem as problem:
        return list(problem.findings)
    return []


def for_comparison(catalog: CatalogModel, redactor: Redactor) -> CatalogModel:
    """Redact the steps and files with no numbers, which would change whenever a credential is added before another."""
    return _redact_catalog(catalog, _ModelRedactor(redactor, numbers=None), _SHOWN_OF_AN_EXECUTOR)


class _ModelRedactor:
    """Redacts the fields of a catalog's models. `numbers` has the secrets that it has numbered so far."""

    def __init__(self, redactor: Redactor, numbers: Numbers | None) -> None:
        self.redactor = redactor
        self._numbers = numbers
        self._in_calls = redactor.in_place(Source.SENT, numbers)
        self._in_files = redactor.in_place(Source.OUTPUT, numbers)
        self._in_replies = redactor.in_place(Source.REFUSAL, numbers)

    def copy(self) -> "_ModelRedactor":
        if self._numbers is None:
            return self
        return _ModelRedactor(self.redactor, dict(self._numbers))

    def fields(self, model: Model, fields: Iterable[str]) -> Model:
        changes = {}
        for field in fields:
            # Most fields of a step are empty.
            if value := getattr(model, field):
                changes[field] = self._in_place(model, field, self._value(value))
        return structs.replace(model, **changes)

    def _in_place(self, model: Struct, field: str, value: Any) -> Any:
        if field in ("files", "templates"):
            return {name: self._in_files.text(text) for name, text in value.items()}
        if isinstance(model, ExecutorConfig) and field == "own":
            return places.in_own_keys(model)(self._in_calls, value)
        if isinstance(model, ExecutorConfig) and field == "env":
            return places.in_settings(self._in_calls, value)
        if isinstance(model, Expect) and field in ("json", "contains", "lacks"):
            return self._in_replies.data(value)
        return value

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.redactor.numbered_text(without_secret_defaults(value), self._numbers)
        # A shorter number may be a step's `repeat` or `status`.
        if isinstance(value, int) and len(str(value)) >= names.SHORTEST_SECRET:
            redacted = self.redactor.numbered_text(str(value), self._numbers)
            return value if redacted == str(value) else redacted
        if isinstance(value, Step) and isinstance(value.run, str):
            # Split first, so that `[redacted 2]` stays one word.
            words = tuple(places.words_of(value.run))
            step = self._value(structs.replace(value, run=words))
            return structs.replace(step, run=value.run) if step.run == words else step
        if isinstance(value, Struct) and not isinstance(value, Location):
            # A role's name stays, as a mapping's keys do. With another name, a page would show the wrong credentials.
            model = self.fields(value, [field for field in value.__struct_fields__ if field != "role"])
            return places.in_call(self._in_calls, model) if isinstance(model, Step) else model
        if isinstance(value, dict):
            return {name: self._value(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._value(item) for item in value)
        return value


def _redact_catalog(catalog: CatalogModel, redactor: _ModelRedactor, executor_fields: Iterable[str]) -> CatalogModel:
    executors = {name: redactor.fields(config, executor_fields) for name, config in catalog.settings.executors.items()}
    fixtures = {
        name: redactor.fields(fixture, _SHOWN_OF_A_FIXTURE) for name, fixture in catalog.settings.fixtures.items()
    }
    # Each entry counts on by itself, so that its page does not depend on which other entries are loaded.
    entries = {id: _redact_entry(redactor.copy(), entry, fixtures) for id, entry in catalog.entries.items()}
    settings = structs.replace(catalog.settings, executors=executors, fixtures=fixtures)
    return structs.replace(catalog, entries=entries, settings=settings)


def _redact_entry(redactor: _ModelRedactor, entry: Entry, redacted_fixtures: Mapping[str, Fixture]) -> Entry:
    examples = []
    for example in entry.examples:
        given_fixtures = tuple(redacted_fixtures[fixture.name] for fixture in example.given_fixtures)
        shown = redactor.fields(example, _SHOWN_OF_AN_EXAMPLE)
        examples.append(structs.replace(shown, given_fixtures=given_fixtures))
    return structs.replace(entry, examples=tuple(examples))
