"""Finds the secrets that a catalog names or holds, without running anything."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Entry
from refusals.model.calls import Step, all_replies
from refusals.model.results import Result
from refusals.redaction import places
from refusals.redaction.redactor import Redactor
from refusals.redaction.search import Credential, Search, Source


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
    yield from places.find(places.in_settings, config.own)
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
    yield from places.find(places.in_settings, variables.fill(config.own, lookup, typed=False))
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
