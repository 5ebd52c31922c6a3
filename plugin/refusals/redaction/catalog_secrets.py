"""Finds the secrets that a catalog names or holds, without running anything."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec import Struct, structs

from refusals.calls import Step
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Entry, Example, Fixture
from refusals.diagnostics import Location
from refusals.json_values import to_text
from refusals.redaction import credentials, names
from refusals.redaction.credentials import Credential
from refusals.redaction.redactor import Redactor, without_secret_defaults
from refusals.results import Result
from refusals.system_text import from_system

Model = TypeVar("Model", bound=Struct)

# The fields from which pages show calls and files.
_SHOWN_OF_AN_EXAMPLE = ("files", "setup", "before", "readback", "after", "calls")
_SHOWN_OF_A_FIXTURE = ("files", "setup")
_SHOWN_OF_AN_EXECUTOR = ("own", "files", "templates", "setup", "readback", "reset", "poll")
_SHOWN_IN_A_SCRIPT = ("env", "cwd")


def for_catalog(
    catalog: CatalogModel, environ: Mapping[str, str] = os.environ, *, more_entries: Iterable[Entry] = ()
) -> Redactor:
    """Return a redactor that knows the catalog's `secrets`, its `${env.…}` values and its literal credentials.

    `more_entries` are searched too, for a catalog that is loaded only in part.
    """
    redactor = Redactor(catalog.settings.base_url or "")
    references: set[str] = set()
    found: list[Credential] = []
    steps: list[Step] = []
    for config in catalog.settings.executors.values():
        _hide_named_secrets(redactor, config, environ)
        references.update(variables.references((config.own, config.start_settings)))
        found += _in_executor(config)
        steps += (*config.service_steps, *config.steps)
    for fixture in catalog.settings.fixtures.values():
        found += _in_files(fixture.files)
        steps += fixture.setup
    for entry in (*catalog.entries.values(), *catalog.invalid_entries, *more_entries):
        # Most entries have no secret, and walking every step takes time.
        if "${env." in entry.where.text or credentials.may_be_in(entry.where.text):
            for example in entry.examples:
                found += _in_files(example.files)
                steps += example.steps
    for step in steps:
        references.update(variables.in_step(step))
        found += credentials.in_call(step)
        found += _in_files(step.files)

    sent_as_credentials = set(variables.references([credential.secret for credential in found]))
    for reference in references:
        with contextlib.suppress(variables.Unset):
            value = variables.from_env(reference, environ)
            redactor.hide_env(reference, value, is_credential=reference in sent_as_credentials)
    # One with a variable in it is hidden when it is sent, because only then is its value known.
    redactor.hide_credentials(credential for credential in found if "${" not in credential.secret)
    return redactor


def _in_executor(config: ExecutorConfig) -> Iterator[Credential]:
    yield from credentials.in_settings(config.own)
    yield from credentials.in_environment(config.env)
    yield from credentials.in_command(config.start or ())
    yield from _in_files(config.files)
    yield from _in_files(config.templates)
    for service in config.services:
        yield from credentials.in_environment(service.env)
        yield from credentials.in_command(service.start)


def _in_files(files: Mapping[str, str]) -> Iterator[Credential]:
    for text in files.values():
        yield from credentials.in_text(text)


def learn_from_recording(redactor: Redactor, catalog: CatalogModel, recorded: Result) -> None:
    """Hide the secrets that a recording still holds, because it was made before they were known as such."""
    config = catalog.settings.executors.get(recorded.executor or "")
    found: list[Credential] = []
    for exchange in recorded.exchanges:
        found += credentials.in_reply(exchange.reply)
    if config and recorded.saved:
        found += _saved_credentials(catalog.entries[recorded.entry], config, recorded.saved)
    # What a `redact` rule has put in a secret's place is none.
    put_in_by_rules = "\n".join(config.redact.values()) if config else ""
    for credential in found:
        if "${" not in credential.secret and credential.secret not in put_in_by_rules:
            redactor.child().hide_credentials([credential])


def _saved_credentials(entry: Entry, config: ExecutorConfig, saved: Mapping[str, Any]) -> Iterator[Credential]:
    """Yield the credentials that the entry's steps and its executor send, with the saved values filled in."""

    def lookup(reference: str) -> Any:
        return saved.get(reference, variables.as_written(reference))

    for name in saved.keys() & config.secrets:
        yield Credential(name, to_text(saved[name]))
    yield from credentials.in_settings(variables.fill(config.own, lookup, typed=False))
    steps = list(config.steps)
    for example in entry.examples:
        steps += example.steps
    for step in steps:
        if variables.in_call(step):
            # A command that cannot be split is an error of the catalog, which `diff` reads all the same.
            with contextlib.suppress(ValueError):
                yield from credentials.in_call(variables.fill_call(step, lookup))


def _hide_named_secrets(redactor: Redactor, config: ExecutorConfig, environ: Mapping[str, str]) -> None:
    for secret in config.secrets:
        name = secret.removeprefix("env.")
        values = [from_system(environ.get(name, "")), config.env.get(name)]
        values += [service.env.get(name) for service in config.services]
        for value in values:
            if value and "${" not in value:
                redactor.hide(value, f"${{env.{name}}}")


def for_display(catalog: CatalogModel, redactor: Redactor) -> CatalogModel:
    """Return the catalog with no secret in the steps and files that pages show. It cannot be run.

    Different credentials get different numbers. Those of catalog.yml have the same number on every page.
    """
    return _redact_catalog(catalog, _ModelRedactor(redactor, numbers={}), (*_SHOWN_OF_AN_EXECUTOR, *_SHOWN_IN_A_SCRIPT))


def for_comparison(catalog: CatalogModel, redactor: Redactor) -> CatalogModel:
    """Do as `for_display`, but with no numbers, which would change whenever a credential is added before another."""
    return _redact_catalog(catalog, _ModelRedactor(redactor, numbers=None), _SHOWN_OF_AN_EXECUTOR)


class _ModelRedactor:
    """Redacts the fields of a catalog's models. `numbers` has the secrets that it has numbered so far."""

    def __init__(self, redactor: Redactor, numbers: dict[str, int] | None) -> None:
        self.redactor = redactor
        self._numbers = numbers

    def copy(self) -> "_ModelRedactor":
        if self._numbers is None:
            return self
        return _ModelRedactor(self.redactor, dict(self._numbers))

    def fields(self, model: Model, fields: Iterable[str]) -> Model:
        changes = {field: self._value(getattr(model, field)) for field in fields}
        return structs.replace(model, **changes)

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._text(without_secret_defaults(value))
        # A shorter number may be a step's `repeat` or `status`.
        if isinstance(value, int) and len(str(value)) >= names.SHORTEST_SECRET:
            redacted = self._text(str(value))
            return value if redacted == str(value) else redacted
        if isinstance(value, Struct) and not isinstance(value, Location):
            # A role's name stays, as a mapping's keys do. With another name, a page would show the wrong credentials.
            return self.fields(value, [field for field in value.__struct_fields__ if field != "role"])
        if isinstance(value, dict):
            return {name: self._value(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._value(item) for item in value)
        return value

    def _text(self, text: str) -> str:
        if self._numbers is None:
            return self.redactor.text(text)
        return self.redactor.numbered_text(text, self._numbers)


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
    # Most catalogs have no secret and no variable with a default, and walking every step takes time.
    if not redactor.redactor.knows_secrets and ":-" not in entry.where.text and not redacted_fixtures:
        return entry
    examples = tuple(_redact_example(redactor, example, redacted_fixtures) for example in entry.examples)
    return structs.replace(entry, examples=examples)


def _redact_example(redactor: _ModelRedactor, example: Example, redacted_fixtures: Mapping[str, Fixture]) -> Example:
    given_fixtures = tuple(redacted_fixtures[fixture.name] for fixture in example.given_fixtures)
    return structs.replace(redactor.fields(example, _SHOWN_OF_AN_EXAMPLE), given_fixtures=given_fixtures)
