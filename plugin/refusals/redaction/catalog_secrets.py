"""Finds the secrets that a catalog names or holds, without running anything."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from msgspec import Struct, structs

from refusals.calls import Step
from refusals.catalog import variables
from refusals.catalog.model import CatalogModel, Entry, ExecutorConfig
from refusals.diagnostics import Location
from refusals.redaction.credentials import command_headers
from refusals.redaction.redactor import Redactor, without_secret_defaults

Model = TypeVar("Model", bound=Struct)

# The fields from which pages show calls and files.
_SHOWN_OF_AN_EXAMPLE = ("files", "setup", "before", "readback", "after", "calls")
_SHOWN_OF_AN_EXECUTOR = ("files", "setup", "readback", "reset", "own")


def for_catalog(catalog: CatalogModel, environ: Mapping[str, str] = os.environ) -> Redactor:
    """Return a redactor that knows the catalog's `secrets`, its `${env.…}` values and its literal credentials."""
    redactor = Redactor(catalog.settings.base_url or "")
    configs = catalog.settings.executors.values()
    steps = _all_steps(catalog)
    # A value keeps the first name that it is given, so the named variables come before the nameless headers.
    references: set[str] = set()
    for config in configs:
        redactor.hide_login(config.own.get("url"))
        _hide_named_secrets(redactor, config, environ)
        references.update(variables.references((config.own, config.env, config.start, config.cwd, config.ready_path)))
    for step in steps:
        references.update(variables.in_step(step))
    for reference in sorted(references):
        with contextlib.suppress(variables.Unset):
            redactor.hide_env(reference, variables.from_env(reference, environ))
    for config in configs:
        _hide_literal_headers(redactor, config.own.get("headers"))
    for step in steps:
        redactor.hide_login(step.request)
        _hide_literal_headers(redactor, command_headers(step) if step.run else step.headers)
    return redactor


def _all_steps(catalog: CatalogModel) -> list[Step]:
    steps: list[Step] = []
    for config in catalog.settings.executors.values():
        steps += config.steps
    for entry in (*catalog.entries.values(), *catalog.invalid_entries):
        for example in entry.examples:
            steps += example.steps
    return steps


def _hide_named_secrets(redactor: Redactor, config: ExecutorConfig, environ: Mapping[str, str]) -> None:
    for secret in config.secrets:
        name = secret.removeprefix("env.")
        for value in (environ.get(name), config.env.get(name)):
            if value and "${" not in value:
                redactor.hide(value, f"${{env.{name}}}")


def _hide_literal_headers(redactor: Redactor, headers: object) -> None:
    """A header with a variable in it is hidden when it is sent, because only then is its value known."""
    if isinstance(headers, dict):
        literal = {name: text for name, text in headers.items() if isinstance(text, str) and "${" not in text}
        redactor.hide_headers(literal)


def for_display(catalog: CatalogModel) -> CatalogModel:
    """Return the catalog with no secret in the steps and files of its examples and executors. It cannot be run."""
    redactor = for_catalog(catalog)
    executors = {
        name: _redact_fields(redactor, config, _SHOWN_OF_AN_EXECUTOR)
        for name, config in catalog.settings.executors.items()
    }
    entries = {id: _redact_entry(redactor, entry) for id, entry in catalog.entries.items()}
    return structs.replace(catalog, entries=entries, settings=structs.replace(catalog.settings, executors=executors))


def _redact_entry(redactor: Redactor, entry: Entry) -> Entry:
    # Most catalogs have no secret and no variable with a default, and walking every step takes time.
    if not redactor.replacements and ":-" not in entry.where.text:
        return entry
    examples = tuple(_redact_fields(redactor, example, _SHOWN_OF_AN_EXAMPLE) for example in entry.examples)
    return structs.replace(entry, examples=examples)


def _redact_fields(redactor: Redactor, model: Model, fields: Iterable[str]) -> Model:
    changes = {field: _redact_value(redactor, getattr(model, field)) for field in fields}
    return structs.replace(model, **changes)


def _redact_value(redactor: Redactor, value: Any) -> Any:
    if isinstance(value, str):
        return redactor.text(without_secret_defaults(value))
    if isinstance(value, Struct) and not isinstance(value, Location):
        return _redact_fields(redactor, value, value.__struct_fields__)
    if isinstance(value, dict):
        return {name: _redact_value(redactor, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_redact_value(redactor, item) for item in value)
    return value
