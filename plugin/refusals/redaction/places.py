"""Says where credentials stand in a call, in an executor's settings and in a reply.

Each `in_…` function returns its value as the `Search` has changed it. A call may be as it is written, with variables.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec import structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.model.calls import AnyCall, Call, Reply, command_text
from refusals.redaction import names
from refusals.redaction.graphql_calls import in_graphql
from refusals.redaction.search import Credential, Search, Source, may_be_in, split_login
from refusals.util.json_values import to_text

T = TypeVar("T")

# Flags that take `user:password`, as curl's do.
_LOGIN_FLAGS = ("-u", "--user", "--proxy-user", "--auth")


def find(place: Callable[[Search, T], object], value: T, source: Source = Source.SENT) -> list[Credential]:
    """Return the credentials that a function of this module, or a method of `Search`, meets in a value."""
    found = []

    def note(credential: Credential) -> str:
        if not credential.may_be_words:
            found.append(credential)
        return credential.secret

    place(Search(note, source), value)
    return list(dict.fromkeys(found))


def sent_by(call: Call) -> list[Credential]:
    """Return the credentials that a call sends."""
    return find(in_call, call)


def source_of(reply: Reply) -> Source:
    """Return how a reply is to be searched."""
    return Source.OUTPUT if reply.outcome == "ok" else Source.REFUSAL


def in_call(search: Search, call: AnyCall) -> AnyCall:
    """Search all that a call sends."""
    if call.graphql:
        call = in_graphql(search, call)
    changes: dict[str, Any] = {}
    for key in ("request", "resource", "headers", "query", "args", "json", "form", "multipart", "body", "stdin"):
        value = getattr(call, key)
        if value and may_be_in(str(value)):
            changes[key] = search.data(value)
    if query := changes.get("query", call.query):
        changes["query"] = {name: _in_query(search, name, value) for name, value in query.items()}
    if call.basic_auth:
        changes["basic_auth"] = _in_basic_auth(search, call.basic_auth, hides_stand_ins=False)
    if call.run:
        changes["run"] = in_command(search, call.run)
    return structs.replace(call, **changes)


def in_own_keys(config: ExecutorConfig) -> Callable[[Search, Mapping[str, Any]], dict[str, Any]]:
    """Return `in_settings` for one executor. The `auth` of `http` names code, and any other may be a credential."""

    def around_auth(search: Search, own_keys: Mapping[str, Any]) -> dict[str, Any]:
        others = {key: value for key, value in own_keys.items() if key != "auth"}
        return {**own_keys, **in_settings(search, others)}

    return around_auth if config.signs_requests else in_settings


def in_settings(search: Search, own_keys: Mapping[str, Any]) -> dict[str, Any]:
    """Search an executor's own keys, such as `url`, `headers` and `command`."""
    replaced: dict[str, Any] = {}
    for key, value in own_keys.items():
        if key == "basic_auth" and isinstance(value, str):
            replaced[key] = _in_basic_auth(search, value, hides_stand_ins=True)
        elif key == "roles" and isinstance(value, dict):
            replaced[key] = {
                role: in_settings(search, keys) if isinstance(keys, dict) else search.data({role: keys})[role]
                for role, keys in value.items()
            }
        elif key == "command" and isinstance(value, str | list | tuple):
            replaced[key] = in_command(search, value)
        else:
            replaced |= search.data({key: value})
    return replaced


def in_reply(search: Search, reply: Reply) -> Reply:
    """Search the last reply of a call."""
    headers = search.data(reply.headers)
    if not may_be_in(f"{reply.text} {reply.reason} {reply.json}"):
        return structs.replace(reply, headers=headers)
    reason = reply.reason and search.text(reply.reason)
    reply = structs.replace(reply, headers=headers, reason=reason, json=search.data(reply.json))
    stderr = reply.stderr and search.text(reply.stderr)
    if reply.stdout is None:
        return structs.replace(reply, text=search.text(reply.text), stderr=stderr)
    stdout = search.text(reply.stdout)
    return structs.replace(reply, text=command_text(stdout, stderr or ""), stdout=stdout, stderr=stderr)


def in_command(search: Search, command: str | Sequence[Any]) -> Any:
    """Search a command's flags, headers and assignments, also inside `sh -c '…'`. A changed one comes back as words."""
    words = words_of(command)
    replaced = []
    for previous, word in zip(["", *words], words, strict=False):
        flag, equals, value = word.partition("=")
        if equals and flag.startswith("-") and " " not in flag:
            word = flag + equals + _after_flag(search, flag, value)
        elif previous.startswith("-") and "=" not in previous and not word.startswith("-"):
            word = _after_flag(search, previous, word)
        elif names.is_credential(previous) and names.looks_random(word):
            # As in `git config github.token …`.
            word = search.value(previous, word)
        replaced.append(search.text(word))
    if replaced == words:
        return command
    return tuple(replaced)


def words_of(command: str | Sequence[Any]) -> list[str]:
    """Split a command. One that cannot be split is a single word."""
    if not isinstance(command, str):
        return [to_text(word) for word in command]
    try:
        return list(variables.split_command(command))
    except ValueError:
        return [command]


def _after_flag(search: Search, flag: str, value: str) -> str:
    user, password = split_login(value)
    # `docker run -u 1000:1000` and `-u app:app` name a user and a group.
    if flag in _LOGIN_FLAGS and password and password != user and "${" not in user:
        return search.login(flag, value)
    if names.is_credential(flag) or names.is_suspect(flag, value):
        return search.value(flag, value)
    return value


def _in_query(search: Search, name: str, value: Any) -> Any:
    if isinstance(value, str) and names.is_suspect(name, value, in_request=True):
        return search.value(name, value)
    return value


def _in_basic_auth(search: Search, login: str, *, hides_stand_ins: bool) -> str:
    """The user's name is no secret, unless it is an API key that is sent with no password."""
    user, password = split_login(login)
    if user and not password:
        return search.replace(Credential("basic_auth", user)) + login.removeprefix(user)
    return search.login("basic_auth", login, hides_stand_ins=hides_stand_ins)
