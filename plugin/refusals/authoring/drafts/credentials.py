"""Keeps secrets out of the steps of a draft, because entries are published."""

import re
from collections.abc import Iterator
from typing import Any

from refusals import redaction
from refusals.catalog.model import CatalogModel
from refusals.model.calls import Call, Reply
from refusals.model.diagnostics import NOWHERE, Problem, error
from refusals.redaction import names, places
from refusals.redaction.redactor import replace_all

_HEADER = re.compile(r"(?i)(?:\w-\w+|authorization|cookie):")


def without_secrets(catalog: CatalogModel, steps: dict[str, Any], refusal: Reply) -> dict[str, Any]:
    """Put each known secret in the steps back into its variable. Raises `Problem` for a credential that has none.

    `steps` maps keys such as `before` to steps as data, and `refusal` is the reply to `before`.
    """
    redactor = redaction.for_catalog(catalog)
    redactor.rename(str(catalog.folder), "${catalog}")
    safe: dict[str, Any] = _with_variables(steps, redactor)
    for phase, written in safe.items():
        if phase == "files":
            continue
        # The server did not know the credential that `before` sent, so it is no secret.
        if phase == "before" and refusal.status == 401:
            continue
        credential = next(_literal_credentials(written, phase), None)
        if credential is not None:
            message = f"`{phase}` holds the value of {credential}, and an entry is published"
            fix = "put it in an environment variable and write ${env.NAME}, in single quotes for your shell."
            raise Problem(error("literal_secret", NOWHERE, message, fix))
    return safe


def _with_variables(value: Any, redactor: redaction.Redactor) -> Any:
    if isinstance(value, dict):
        return {name: _with_variables(item, redactor) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_variables(item, redactor) for item in value]
    if type(value) not in (str, int):
        return value
    # A bare [redacted] could not be sent again. Such a secret stays, and is reported as a literal credential.
    present = {old: name for old, name in redactor.replacements_in(str(value)).items() if name.startswith("${")}
    return replace_all(str(value), present) if present else value


def _literal_credentials(written: Any, phase: str) -> Iterator[str]:
    """Yield the name of each place that holds a credential, in a step or a list of steps."""
    if isinstance(written, list):
        for step in written:
            yield from _literal_credentials(step, phase)
    elif isinstance(written, dict):
        call = _as_call(written)
        # A password in a body is often made up for the example, and in `before` it is made up to be wrong.
        outside_the_body = Call(
            request=call.request, headers=call.headers, query=call.query, basic_auth=call.basic_auth
        )
        headers_of_command = Call(run=tuple(word for word in call.run or () if _HEADER.search(word)))
        found = [*places.sent_by(outside_the_body), *places.sent_by(headers_of_command)]
        if phase != "before":
            found += [credential for credential in places.sent_by(call) if names.looks_generated(credential.secret)]
        yield from (credential.name for credential in found if "${" not in credential.secret)


def _as_call(step: dict[str, Any]) -> Call:
    """Return what a step sends, with its command as words."""
    values = {key: value for key, value in step.items() if key in Call.__struct_fields__ and value is not None}
    # The catalog's reader takes `true` or `1` as text here.
    for key in values.keys() & {"run", "body", "stdin", "basic_auth"}:
        if not isinstance(values[key], list):
            values[key] = str(values[key])
    values["run"] = tuple(places.words_of(values.get("run", ())))
    return Call(**values)
