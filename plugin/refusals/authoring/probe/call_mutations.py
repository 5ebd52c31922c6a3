"""Lists the mutations of a call as a whole: its body, its method, who sends it, and how often."""

import os
from collections.abc import Collection, Iterator
from typing import Any

from msgspec import UNSET, structs

from refusals.authoring.probe.mutations import CallPart, Mutation, has_body, sent_once
from refusals.authoring.probe.wrong_values import MutationKind
from refusals.catalog import variables
from refusals.model.calls import Step
from refusals.model.roles import Credentials, with_credentials
from refusals.redaction import names
from refusals.run.bindings import Binding
from refusals.util.urls import RequestLine

_MALFORMED_JSON = '{"unfinished": '


def call_mutations_of(written: Step, binding: Binding, saved_names: Collection[str]) -> Iterator[Mutation]:
    """Yield the mutations of a tool call, or of a request to a path on the executor's own server.

    `saved_names` are the variables that earlier steps have saved.
    """
    step = sent_once(written)
    line = RequestLine.parse(step.request or "")
    if step.tool is None and not line.target.startswith("/"):
        return
    if step.request:
        credentials = binding.config.credentials
        yield from _body_mutations(step, credentials)
        # Never DELETE, which most routes with an id would accept.
        method = "PUT" if line.method == "PATCH" else "PATCH"
        yield _changed(MutationKind.WRONG_METHOD, step, method, request=f"{method} {line.target}")
        yield from _without_credential(step, credentials, has_jar=binding.config.keeps_cookies)
    for role, keys in binding.roles.items():
        if role != step.role and _has_all_variables(keys, saved_names):
            yield _changed(MutationKind.OTHER_ROLE, step, role, role=role)
    if step.tool or line.method in ("POST", "PUT"):
        yield _changed(MutationKind.SENT_TWICE, step)


def _changed(kind: MutationKind, step: Step, label: str = "", **changes: Any) -> Mutation:
    return Mutation(kind, CallPart.WHOLE_CALL, (label,), structs.replace(step, **changes))


def _body_mutations(step: Step, credentials: Credentials) -> Iterator[Mutation]:
    if not has_body(step):
        return
    yield _changed(MutationKind.NO_CONTENT_TYPE, step, headers=_with_header(step.headers, "Content-Type", None))
    sent = {name.lower(): value for name, value in with_credentials(step, credentials).headers.items()}
    content_type = sent.get("content-type") or ""
    wrong_type = "application/xml" if content_type.startswith("text/plain") else "text/plain"
    headers = _with_header(step.headers, "Content-Type", wrong_type)
    yield _changed(MutationKind.WRONG_CONTENT_TYPE, step, wrong_type, headers=headers)
    if step.json is not UNSET:
        headers = _with_header(step.headers, "Content-Type", content_type or "application/json")
        yield _changed(MutationKind.MALFORMED_BODY, step, json=UNSET, body=_MALFORMED_JSON, headers=headers)
        yield _changed(MutationKind.EMPTY_BODY, step, json=UNSET, body="", headers=headers)


def _without_credential(step: Step, credentials: Credentials, *, has_jar: bool) -> Iterator[Mutation]:
    """Yield the call with no credential from the executor, the role or the step, if it has any."""
    sent = with_credentials(step, credentials)
    to_remove = [name for name, value in sent.headers.items() if value is not None and names.is_credential(name)]
    if sent.basic_auth:
        to_remove.append("Authorization")
    if has_jar:
        to_remove.append("Cookie")
    headers = step.headers
    for name in to_remove:
        headers = _with_header(headers, name, None)
    if to_remove:
        yield _changed(MutationKind.NO_CREDENTIAL, step, headers=headers, basic_auth=UNSET)


def _with_header(headers: dict[str, str | None], name: str, value: str | None) -> dict[str, str | None]:
    others = {other: text for other, text in headers.items() if other.lower() != name.lower()}
    return others | {name: value}


def _has_all_variables(role_keys: Any, saved_names: Collection[str]) -> bool:
    """A role cannot be used before its login has been saved, or without its environment variable."""
    for reference in variables.references(role_keys):
        if variables.ENV.fullmatch(reference):
            try:
                variables.from_env(reference, os.environ)
            except variables.Unset:
                return False
        elif not variables.is_predefined(reference) and reference not in saved_names:
            return False
    return True
