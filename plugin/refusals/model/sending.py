"""What an HTTP call sends. The executor sends the result of `as_sent`, and pages and scripts show that same result.

A call's variables are filled in by `variables.fill_call`. Here it may still have some.
"""

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET, structs

from refusals.model import roles, uploads
from refusals.model.calls import AnyCall, Call
from refusals.util.json_values import to_text
from refusals.util.urls import RequestLine, origin_of


def as_sent(call: AnyCall, settings: roles.SettingsWithRoles, root: str) -> AnyCall:
    """Return the call with all its headers: the executor's, its role's, its own, and the type of its body.

    `root` is the address of the executor's server. Raises `KeyError` for a role that the settings lack.
    """
    # An executor's Content-Type is meant for its other bodies, so an upload gets its own first.
    call = with_default_header(call, "Content-Type", uploads.content_type(call))
    if _goes_to(root, call):
        call = roles.with_credentials(call, settings)
    return with_default_header(call, "Content-Type", body_type(call))


def _goes_to(root: str, call: Call) -> bool:
    """Credentials go to the executor's own server only."""
    request = RequestLine.parse(call.request or "")
    return not request.is_absolute or origin_of(request.target) == origin_of(root)


def takes_signature(call: Call, settings: roles.SettingsWithRoles, root: str) -> bool:
    """Tell whether an executor's `auth` signs a call. It does not if the step or its role sets or removes a login."""
    role = settings.roles.get(call.role or "") or roles.Role()
    for level in (call, role):
        if level.basic_auth is not UNSET or "authorization" in map(str.lower, level.headers):
            return False
    return call.is_http and _goes_to(root, call)


def as_request(call: AnyCall) -> AnyCall:
    """Return a `graphql` step as the request that carries it. With no target, that goes to the executor's `url`."""
    if call.graphql is None:
        return call
    members: dict[str, Any] = {"query": call.graphql}
    if call.variables:
        members["variables"] = call.variables
    if isinstance(call.json, dict):
        members |= call.json
    call = structs.replace(call, request=call.request or "POST", graphql=None, variables={}, json=members)
    if not RequestLine.parse(call.request or "").is_safe:
        return call
    parameters = {name: to_text(value) for name, value in members.items() if value is not None}
    return structs.replace(call, query=call.query | parameters, json=UNSET)


def body_type(call: Call) -> str | None:
    """Return the Content-Type that a JSON body or a form has, unless a header gives another."""
    if as_request(call).json is not UNSET:
        return "application/json"
    if call.form is not None:
        return "application/x-www-form-urlencoded"
    return None


def with_default_header(call: AnyCall, name: str, value: str | None) -> AnyCall:
    """Add a header to a request that neither sets nor removes it. With no `value`, add nothing."""
    if value is None or not call.is_http or has_header(call, name):
        return call
    return structs.replace(call, headers=call.headers | {name: value})


def has_header(call: Call, name: str) -> bool:
    """Tell whether the call sets or removes a header, in any letter case."""
    return name.lower() in map(str.lower, call.headers)


def parameter_pairs(parameters: Mapping[str, Any] | None) -> list[tuple[str, str]]:
    """Return the names and values of a query or a form. A list gives a pair for each item, and null gives none."""
    pairs = []
    for name, value in (parameters or {}).items():
        items = value if isinstance(value, tuple | list) else [value]
        pairs += [(name, item) for item in items if item is not None]
    return pairs


def query_separator(url: str) -> str:
    """Return the character that joins further parameters to a URL."""
    return "&" if "?" in url else "?"
