"""Hashes all that an example's verdict depends on. A recording counts only while this digest stays the same.

The hashed form is part of the stored format: a change to it makes every user's recordings stale. It is made from the
keys as a user writes them, never from the names of Python attributes. A new key is hashed wherever it is set, so an
entry that does not use it keeps its digest.
"""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import REPLACED_BY_AN_EXAMPLE, CatalogModel, Entry, Example, Fixture, Refusal
from refusals.model import uploads
from refusals.model.calls import Step
from refusals.model.keys import written_values

# The keys that do not change what is sent or checked, or whose claim is judged anew from the stored replies. An example
# inherits the entry's `executor`, `refused_if` and `skip`, and `Digests.of` hashes each example by itself.
_PROSE = {"title", "body", "why", "fix", "does_not_mean", "procedure", "kind", "retry", "unlocks"}
_BOOKKEEPING = {"see", "tags", "since", "aliases", "retired", "lint", "skip", "operations"}
_NOT_HASHED: dict[type, set[str]] = {
    Refusal: {*_PROSE, *_BOOKKEEPING, "executor", "given", "refused_if", "examples"},
    Example: {"title", "executor", "skip", *REPLACED_BY_AN_EXAMPLE},
    Fixture: {"given"},
    Step: {"note"},
    ExecutorConfig: {"ready_path", "start_timeout", "timeout", "sources", "version", "disposable", "preload"},
}


class Digests:
    """Makes the digests of one catalog, from its settings as written, so that the environment cannot change them."""

    def __init__(self, catalog: CatalogModel, stored_digests: Collection[str] = ()) -> None:
        self._stored_digests = stored_digests
        self._folder = catalog.folder
        configs = catalog.settings.executors
        self.of_executors = {name: _hash(_executor_form(_without_home(config))) for name, config in configs.items()}
        self._with_home = {name: _hash(_executor_form(config)) for name, config in configs.items()}

    def of(self, entry: Entry, example: Example, executor: str) -> str:
        """Return the digest of one example on one executor."""
        # Some stored digests include the HOME of `env`, and those stay current.
        if self._with_home != self.of_executors:
            earlier_digest = self._digest(entry, example, executor, self._with_home)
            if earlier_digest in self._stored_digests:
                return earlier_digest
        return self._digest(entry, example, executor, self.of_executors)

    def _digest(self, entry: Entry, example: Example, executor: str, of_executors: dict[str, str]) -> str:
        claims = _refusal_form(entry.for_example(example)) if isinstance(entry, Refusal) else {}
        # The example's other executors count too, because their messages must agree.
        others = [of_executors.get(name) for name in sorted(example.executor) if name != executor]
        return _hash([claims, _example_form(example, self._folder), of_executors.get(executor), others])


def _without_home(config: ExecutorConfig) -> ExecutorConfig:
    """Leave out the HOME that an `env` names, so that asking for the real home makes no recording stale."""

    def other_variables(env: dict[str, str | None]) -> dict[str, str | None]:
        return {name: value for name, value in env.items() if name != "HOME" or value is None}

    services = tuple(structs.replace(service, env=other_variables(service.env)) for service in config.services)
    return structs.replace(config, env=other_variables(config.env), services=services)


def _refusal_form(entry: Refusal) -> dict[str, Any]:
    form: dict[str, Any] = _hashed_form(entry)
    # Format 1 hashes these two even at their defaults. Of `fields`, only the names are checked.
    form["channel"] = entry.channel
    form["fields"] = sorted(entry.fields)
    return form


def _example_form(example: Example, catalog_folder: Path) -> dict[str, Any]:
    form: dict[str, Any] = _hashed_form(example)
    if example.given:
        form["given"] = _hashed_form(example.given_fixtures)
    for step in example.steps:
        for content in uploads.read_catalog_files(step, catalog_folder):
            # Git may change the line endings of a checkout.
            form.setdefault("uploaded", []).append(hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest())
    return form


def _executor_form(config: ExecutorConfig) -> dict[str, Any]:
    form: dict[str, Any] = _hashed_form(config)
    # Format 1 hashes this one even at its default.
    form["isolate"] = config.isolate
    own = dict(config.own)
    if config.is_http_api:
        own.pop("openapi", None)
    if own:
        form["own"] = own
    return form


def _hashed_form(value: Any) -> Any:
    """Turn a model, or a tuple or mapping of models, into JSON data with the keys that are set and are hashed."""
    if isinstance(value, tuple):
        return [_hashed_form(item) for item in value]
    if isinstance(value, dict):
        return {name: _hashed_form(item) for name, item in value.items()}
    if not isinstance(value, Struct):
        return value
    not_hashed = _NOT_HASHED.get(type(value), ())
    form = {name: _hashed_form(item) for name, item in written_values(value).items() if name not in not_hashed}
    if isinstance(value, Step) and value.multipart:
        # The hash ignores the order of keys, and the order of parts matters to a server.
        form["multipart"] = list(form["multipart"].items())
    return form


def _hash(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:16]
