"""Who makes an HTTP call: the `headers` and `basic_auth` of the executor, of the call's role, and of the call itself.

An executor's `Settings` has the keys `headers`, `basic_auth` and `roles`. Code that has only the executor's keys as
data first calls `Credentials.from_keys`. `sending.as_sent` decides which calls get them.
"""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Protocol

from msgspec import UNSET, UnsetType, structs

from refusals.model.calls import AnyCall, BasicAuth, Call
from refusals.model.keys import key

# A header whose value is None is left out, even if a lower level or the HTTP client would add it.
Headers = dict[str, str | None]


@dataclass(frozen=True)
class Role:
    """One of an executor's `roles`. The executor and a step have the same two keys."""

    noun: ClassVar[str] = "a role"

    headers: Annotated[Headers, key("Laid over the executor's. One set to null is left out.")] = field(
        default_factory=dict
    )
    basic_auth: BasicAuth = UNSET


Roles = Annotated[
    dict[str, Role | None],
    key("Name to `headers` or `basic_auth`, for the steps with that name in `as`. They may use saved variables."),
]


class SettingsWithRoles(Protocol):
    """The keys of an executor that say who makes its calls."""

    @property
    def headers(self) -> Headers:
        """The headers of every call."""

    @property
    def basic_auth(self) -> str | UnsetType | None:
        """The `user:password` of every call."""

    @property
    def roles(self) -> Mapping[str, Role | None]:
        """The roles whose variables all have a value."""


@dataclass(frozen=True)
class Credentials(Role):
    """An executor's `headers`, `basic_auth` and `roles`, apart from its other keys."""

    roles: Mapping[str, Role | None] = field(default_factory=dict)

    @classmethod
    def from_keys(cls, own_keys: Mapping[str, Any]) -> "Credentials":
        """Read them from an executor's own keys. A value of another shape, as in a custom executor, is ignored."""
        executor = _read_level(own_keys)
        roles = {name: _read_level(keys) for name, keys in _as_mapping(own_keys.get("roles")).items()}
        return cls(executor.headers, executor.basic_auth, roles)


def with_credentials(call: AnyCall, settings: SettingsWithRoles) -> AnyCall:
    """Return the call with the `headers` and `basic_auth` of the step, over the role's, over the executor's.

    Raises `KeyError` for a role that the settings lack, so that such a call is never sent with the executor's login.
    """
    role = None
    if call.role is not None:
        role = settings.roles[call.role]
    by_lower_name: dict[str, tuple[str, str | None]] = {}
    basic_auth: str | UnsetType = UNSET
    for level in (settings, role or Role(), call):
        # `basic_auth` and an Authorization header replace each other.
        if level.basic_auth is not UNSET:
            by_lower_name["authorization"] = ("Authorization", None)
            basic_auth = UNSET if level.basic_auth is None else level.basic_auth
        for name, value in level.headers.items():
            # Removed first, so that the headers stand in the order of their levels.
            by_lower_name.pop(name.lower(), None)
            by_lower_name[name.lower()] = (name, value)
            if name.lower() == "authorization":
                basic_auth = UNSET
    return structs.replace(call, headers=dict(by_lower_name.values()), basic_auth=basic_auth)


def encoded_headers(call: Call) -> Headers:
    """Return the call's headers with their names in lower case, and its `basic_auth` as `authorization`."""
    headers = {name.lower(): value for name, value in call.headers.items()}
    if call.basic_auth is None:
        headers.setdefault("authorization", None)
    elif call.basic_auth is not UNSET:
        user, _, password = call.basic_auth.partition(":")
        headers["authorization"] = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
    return headers


def headers_for(call: Call, settings: SettingsWithRoles) -> Headers:
    """Return the encoded headers of a call to the executor's own server. Raises `KeyError` for an unknown role."""
    return encoded_headers(with_credentials(call, settings))


def _read_level(keys: Any) -> Role:
    keys = _as_mapping(keys)
    headers: Headers = {}
    for name, value in _as_mapping(keys.get("headers")).items():
        headers[name] = None if value is None else str(value)
    basic_auth = keys.get("basic_auth", UNSET)
    if not isinstance(basic_auth, str | None):
        basic_auth = UNSET
    return Role(headers, basic_auth)


def _as_mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
