"""Plays a draft before it is kept, and keeps secrets out of its steps."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from refusals import redaction
from refusals.calls import Call
from refusals.catalog.model import CatalogModel
from refusals.diagnostics import NOWHERE, Problem, error
from refusals.drafts.draft import Draft, make_draft
from refusals.verify.cases import Case
from refusals.verify.pool import SessionPool
from refusals.verify.run import run_case

_CREDENTIAL = re.compile(r"(?i)(proxy-)?authorization|cookie|token|.*(api[-_]?key|auth-key|-token|-secret)")
# Narrower, because a `token` or `page_token` in a query is as often a cursor.
_CREDENTIAL_PARAMETER = re.compile(r"(?i)api[-_]?key|(access|auth|private)[-_]?token|client[-_]?secret")


def executor_key(catalog: CatalogModel, executor: str) -> dict[str, str]:
    """Nothing, where the entry would run there anyway."""
    default = catalog.settings.executor or tuple(catalog.settings.executors)
    return {} if default == (executor,) else {"executor": executor}


def proven(pool: SessionPool, name: str, keys: dict[str, Any], executor: str) -> Draft:
    """The draft, once its very text has passed. It says that nothing landed if it can show that. Raises `Problem`."""
    if pool.catalog.settings.executors[executor].readback:
        try:
            return _passed(pool, name, keys | {"landed": "nothing"}, executor)
        except Problem as problem:
            if problem.findings[0].code not in ("landed_untrue", "setup_failed"):
                raise
    return _passed(pool, name, keys, executor)


def _passed(pool: SessionPool, name: str, keys: dict[str, Any], executor: str) -> Draft:
    draft = make_draft(pool.catalog, name, keys)
    (result,) = run_case(pool, Case(draft.entry, 0, (executor,)))
    if result.outcome != "passed":
        raise Problem(*result.findings)
    return draft


def without_secrets(catalog: CatalogModel, steps: dict[str, Any], *, rejected: bool) -> dict[str, Any]:
    """The steps with known secrets as their variables. Raises `Problem` for a credential that has no variable.

    `rejected`: the server did not know the credential that `before` sent, so it is no secret.
    """
    redactor = redaction.for_catalog(catalog)
    redactor.rename(str(catalog.folder), "${catalog}")
    # A bare [redacted] could not be sent again, and is caught below.
    redactor.replacements = {text: name for text, name in redactor.replacements.items() if name.startswith("${")}
    safe: dict[str, Any] = redactor.data(steps)
    for phase, written in safe.items():
        for header in () if phase == "files" or (rejected and phase == "before") else _written_credentials(written):
            message = f"`{phase}` holds the value of {header}, and an entry is published"
            fix = "put it in an environment variable and write ${env.NAME}, in single quotes for your shell."
            raise Problem(error("literal_secret", NOWHERE, message, fix))
    return safe


def _written_credentials(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _written_credentials(item)
    elif isinstance(value, dict):
        run = value.get("run", "")
        command = redaction.command_headers(Call(run=tuple(map(str, run if isinstance(run, list) else [run]))))
        headers = [*(value.get("headers") or {}).items(), *command.items()]
        query = [*parse_qsl(value.get("request", "").partition("?")[2]), *(value.get("query") or {}).items()]
        for pattern, pairs in ((_CREDENTIAL, headers), (_CREDENTIAL_PARAMETER, query)):
            yield from (name for name, text in pairs if pattern.fullmatch(name) and text and "${" not in str(text))
