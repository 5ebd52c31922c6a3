"""Keeps secrets out of the steps of a draft, because entries are published."""

import re
from collections.abc import Iterator
from typing import Any

from refusals import redaction
from refusals.calls import Call, Reply
from refusals.catalog.model import CatalogModel
from refusals.diagnostics import NOWHERE, Problem, error
from refusals.urls import RequestLine

_CREDENTIAL_HEADER = re.compile(r"(?i)(proxy-)?authorization|cookie|token|.*(api[-_]?key|auth-key|-token|-secret)")
# Narrower, because a `token` or `page_token` in a query is as often a cursor.
_CREDENTIAL_PARAMETER = re.compile(r"(?i)api[-_]?key|(access|auth|private)[-_]?token|client[-_]?secret")


def without_secrets(catalog: CatalogModel, steps: dict[str, Any], refusal: Reply) -> dict[str, Any]:
    """Put each known secret in the steps back into its variable. Raises `Problem` for a credential that has none.

    `steps` maps keys such as `before` to steps as data, and `refusal` is the reply to `before`.
    """
    safe = _with_variables(catalog, steps)
    for phase, written in safe.items():
        if phase == "files":
            continue
        # The server did not know the credential that `before` sent, so it is no secret.
        if phase == "before" and refusal.status == 401:
            continue
        credential = next(_literal_credentials(written), None)
        if credential is not None:
            message = f"`{phase}` holds the value of {credential}, and an entry is published"
            fix = "put it in an environment variable and write ${env.NAME}, in single quotes for your shell."
            raise Problem(error("literal_secret", NOWHERE, message, fix))
    return safe


def _with_variables(catalog: CatalogModel, steps: dict[str, Any]) -> dict[str, Any]:
    redactor = redaction.for_catalog(catalog)
    redactor.rename(str(catalog.folder), "${catalog}")
    # A bare [redacted] could not be sent again. Such a secret stays, and is reported as a literal credential.
    redactor.replacements = {text: name for text, name in redactor.replacements.items() if name.startswith("${")}
    replaced: dict[str, Any] = redactor.data(steps)
    return replaced


def _literal_credentials(written: Any) -> Iterator[str]:
    """Yield the name of each header and query parameter that holds a credential, in a step or a list of steps."""
    if isinstance(written, list):
        for step in written:
            yield from _literal_credentials(step)
    elif isinstance(written, dict):
        for name, value in _headers(written):
            if _CREDENTIAL_HEADER.fullmatch(name) and _is_literal(value):
                yield name
        for name, value in _query_parameters(written):
            if _CREDENTIAL_PARAMETER.fullmatch(name) and _is_literal(value):
                yield name


def _is_literal(value: Any) -> bool:
    return bool(value) and "${" not in str(value)


def _headers(step: dict[str, Any]) -> list[tuple[str, Any]]:
    """Return the step's own headers, and those that its command sends, as with `curl -H`."""
    command = step.get("run", "")
    if not isinstance(command, list):
        command = [command]
    in_command = redaction.command_headers(Call(run=tuple(map(str, command))))
    own = step.get("headers") or {}
    return [*own.items(), *in_command.items()]


def _query_parameters(step: dict[str, Any]) -> list[tuple[str, Any]]:
    in_request_line = RequestLine.parse(step.get("request", "")).parameters
    own = step.get("query") or {}
    return [*in_request_line, *own.items()]
