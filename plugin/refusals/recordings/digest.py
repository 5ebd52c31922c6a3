"""A fingerprint of all that a verdict depends on, so that a recording cannot vouch for something it never saw."""

import hashlib
import json
from typing import Any

from refusals.calls import Step, as_data
from refusals.catalog.model import CatalogModel, Entry, Example, Refusal

# These lists are part of the stored format: changing one makes every recording stale.
_CLAIMS = ("code", "type", "status", "message", "contains", "channel", "landed", "locks")
_EXAMPLE = ("files", "setup", "before", "readback", "after", "calls", "other_codes", "refused_if")
_EXECUTOR = (
    *(
        "uses",
        "own",
        "code_at",
        "code_regex",
        "message_at",
        "refused_if",
        "every_refusal",
        "files",
        "setup",
        "readback",
    ),
    *("guards", "start", "cwd", "env", "isolate", "reset", "secrets", "redact", "public_url"),
)


class Digests:
    """Made from settings as written, never as resolved, so that the environment has no say."""

    def __init__(self, catalog: CatalogModel) -> None:
        self.executors = {
            name: _hash(_picked(config, _EXECUTOR)) for name, config in catalog.settings.executors.items()
        }

    def of(self, entry: Entry, example: Example, executor: str) -> str:
        claims = _picked(entry, _CLAIMS) | {"fields": sorted(entry.fields)} if isinstance(entry, Refusal) else {}
        peers = [self.executors.get(name) for name in sorted(example.executor) if name != executor]
        return _hash([claims, _picked(example, _EXAMPLE), self.executors.get(executor), peers])


def _picked(holder: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: _data(value) for name in names if (value := getattr(holder, name))}


def _data(value: Any) -> Any:
    if isinstance(value, Step):
        return {key: item for key, item in as_data(value).items() if key != "note"}
    return list(map(_data, value)) if isinstance(value, tuple) else as_data(value)


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:16]
