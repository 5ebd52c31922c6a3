"""Works out who sent a recorded request, and decides what a step sends in place of each credential."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus

from refusals.authoring.importing.traffic.recorded_calls import RecordedCall
from refusals.authoring.importing.traffic.saved_values import Source, sent_values
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.model.calls import Call
from refusals.model.diagnostics import NOWHERE, Problem, error
from refusals.model.roles import Credentials, Headers, headers_for
from refusals.redaction import Redactor, names, places, search
from refusals.redaction.search import Credential, Search
from refusals.util.json_values import to_json

_UNAUTHORIZED = 401
_FORBIDDEN = 403
# Fewer requests may each have another credential by chance.
_MIN_SIGNED_REQUESTS = 3
# What a signature covers besides the request, so that `auth` sends it anew.
_SIGNED_WITH = re.compile(r"(?:.*-)?(?:date|timestamp|nonce|digest|content-sha256|signature(?:-input)?)")

_NOT_IN_VARIABLE = re.compile(r"[^A-Z0-9]+")


class Login(NamedTuple):
    """A step's role, and the headers that it must still send itself. One that is None removes the executor's."""

    role: str | None
    headers: Headers


class Logins:
    """Compares the headers of recorded requests with those that the executor and its roles send."""

    def __init__(self, catalog: CatalogModel, config: ExecutorConfig, calls: Sequence[RecordedCall]) -> None:
        settings = Credentials.from_keys(variables.fill(asdict(config.credentials), _from_environment, typed=False))
        self._catalog = catalog
        self._own = headers_for(Call(), settings)
        self._roles = {role: headers_for(Call(role=role), settings) for role in settings.roles}
        # By header: the recorded value that stands for the executor's.
        self._recorded_own = {name: self._find_own(name, calls) for name in self._own}
        self._signs = config.signs_requests
        # The executor's headers for which the recorded client sent a signature.
        self._signed = {name for name in self._own if names.is_credential(name) and _is_signature(name, calls)}
        self._has_signatures = self._signs and any(call.entry.header("authorization") for call in calls)

    def of(self, call: RecordedCall, saved_headers: dict[str, str]) -> Login:
        """Return the call's login. `saved_headers` are those of its headers that have variables, in lower case."""
        sent = {name.lower(): value for name, value in call.entry.headers.items()}
        role = self._role_of(sent) or self._role_of(sent | saved_headers)
        given = self._roles[role] if role else self._own
        headers: Headers = {}
        for name, value in call.step.headers.items():
            lower = name.lower()
            is_given = lower in given and given[lower] in (value, saved_headers.get(lower, value))
            if not is_given and not self.is_own(lower, call):
                headers[name] = value
        for name, value in given.items():
            if value is not None and name not in sent and self._was_left_out(name, call):
                headers[name.title()] = None
        if self._has_signatures and call.is_refused and "authorization" not in sent:
            headers["Authorization"] = None
        return Login(role, headers)

    def is_own(self, header: str, call: RecordedCall) -> bool:
        """Tell whether the executor's own header, or its `auth`, takes the place of this header of the call."""
        name = header.lower()
        value = call.entry.header(name)
        if value is None:
            return False
        if self._signs and _SIGNED_WITH.fullmatch(name) and not names.is_credential(name):
            return True
        is_signature = name in self._signed or (self._signs and (name == "authorization" or "signature" in name))
        if is_signature:
            # A signature that was itself refused must stay a wrong one.
            blames_it = call.entry.status == _FORBIDDEN and b"signature" in call.entry.reply_body.lower()
            return call.entry.status != _UNAUTHORIZED and not blames_it
        return self._recorded_own.get(name) == value

    def fixture_variable(self, source: Source) -> str | None:
        """Return the variable in which a fixture saves the same value from the same request. A role may use it."""
        recorded = source.call.step
        for fixture in self._catalog.settings.fixtures.values():
            for step in fixture.setup:
                if (step.request, step.json, step.form) == (recorded.request, recorded.json, recorded.form):
                    for name, expression in step.save.items():
                        if expression == source.expression:
                            return name
        return None

    def _role_of(self, sent: dict[str, str]) -> str | None:
        for role, headers in self._roles.items():
            differences = {name: value for name, value in headers.items() if self._own.get(name) != value}
            if differences and all(sent.get(name) == value for name, value in differences.items()):
                return role
        return None

    def _find_own(self, name: str, calls: Sequence[RecordedCall]) -> str | None:
        """The recorded server may have had other credentials. Then the first that it accepted stands for ours."""
        own = self._own[name]
        if own is None or not names.is_credential(name):
            return own
        accepted = dict.fromkeys(call.entry.header(name) for call in calls if not call.is_refused)
        if own in accepted:
            return own
        of_roles = [headers.get(name) for headers in self._roles.values()]
        return next((value for value in accepted if value and value not in of_roles), None)

    def _was_left_out(self, name: str, call: RecordedCall) -> bool:
        """Some recorders remove every credential. A missing one then shows only in the reply."""
        if not names.is_credential(name):
            return False
        return self._recorded_own.get(name) is not None or call.entry.status == _UNAUTHORIZED


def _is_signature(header: str, calls: Sequence[RecordedCall]) -> bool:
    """A signature is another in each request, and no reply gave it out."""
    values = [value for call in calls if (value := call.entry.header(header))]
    if len(set(values)) < max(len(values), _MIN_SIGNED_REQUESTS):
        return False
    token = values[0].rpartition(" ")[2].encode(errors="replace")
    return not any(token in call.answer.reply_body for call in calls)


def _from_environment(reference: str) -> Any:
    with contextlib.suppress(variables.Unset):
        return variables.from_env(reference, os.environ)
    return variables.as_written(reference)


class Secrets:
    """The credentials of one file. Each keeps the same replacement in every entry."""

    def __init__(self, catalog: CatalogModel, calls: Sequence[RecordedCall], redactor: Redactor) -> None:
        self._calls = calls
        self._catalog_text = catalog.settings.where.text
        self._redactor = redactor
        self._variables: dict[str, str] = {}
        self._of_call: dict[RecordedCall, list[Credential]] = {}
        # By secret. These are long enough to be looked for in any text.
        self._known: dict[str, Credential] = {}
        headers = {header for call in calls for header in call.entry.headers.items() if names.is_credential(header[0])}
        for name, value in sorted(headers):
            self._learn(places.find(Search.data, {name: value}))

    def learn_from(self, call: RecordedCall) -> None:
        """Remember the credentials in a call and in its reply, so that no draft or diagnostic shows them."""
        if call not in self._of_call:
            self._of_call[call] = list(_credentials_of(call))
            self._learn([*self._of_call[call], *places.find(places.in_reply, call.reply, places.source_of(call.reply))])

    def replace_in(self, text: str, name: str, call: RecordedCall) -> str:
        """Return a value of the call, which has this name, as a step writes it: escaped, and with no credential."""
        found = {secret: known for secret, known in self._known.items() if secret in text}
        for secret, variable in self._redactor.replacements_in(text).items():
            # Such as a token of the environment, in a path.
            if variable.startswith("${env.") and names.looks_generated(secret):
                found.setdefault(secret, Credential(variable, secret))
        for credential in self._of_call[call]:
            # A short password may also be an ordinary word, so it counts only where it stands as a credential.
            is_its_value = credential.name == name or credential.name in text
            if credential.secret in text and is_its_value:
                found.setdefault(credential.secret, credential)
        secrets = sorted((secret for secret in found if not self._is_in_catalog(secret)), key=len, reverse=True)
        if not secrets:
            return _escaped(text)
        pieces = re.split("(" + "|".join(map(re.escape, secrets)) + ")", text)
        for index, piece in enumerate(pieces):
            pieces[index] = self._replacement(found[piece]) if index % 2 else _escaped(piece)
        return "".join(pieces)

    def require_none_in(self, text: str) -> None:
        """Raise `Problem` if a draft's text holds a credential where it cannot be replaced, as in a member's name."""
        for secret, credential in self._known.items():
            if secret in text and len(secret) >= names.SHORTEST_SECRET and not self._is_in_catalog(secret):
                message = f"its requests hold the value of {credential.name} where no variable can stand"
                raise Problem(error("literal_secret", NOWHERE, message, "write this entry with `refusals new`."))

    def _learn(self, found: Sequence[Credential]) -> None:
        real = [credential for credential in found if not names.is_stand_in(credential.secret)]
        self._redactor.learn(real)
        for credential in real:
            # A cookie also holds settings, such as `en-US`, and so does an object such as `auth`.
            may_be_setting = credential.is_nested or "cookie" in credential.name.lower()
            for secret in (credential.secret, *credential.other_forms):
                if names.looks_generated(secret) or (names.can_be_sought(secret) and not may_be_setting):
                    for form in _forms_of(secret):
                        self._known.setdefault(form, credential)

    def _is_in_catalog(self, secret: str) -> bool:
        """A password that catalog.yml gives to the server which we start is the example's own, and no real one."""
        as_value = rf"""[:=] ?["']?{re.escape(secret)}["']?(?:[\s,}}]|$)"""
        return len(secret) >= names.SHORTEST_SECRET and re.search(as_value, self._catalog_text) is not None

    def _replacement(self, credential: Credential) -> str:
        secret = credential.secret
        if names.is_stand_in(secret):
            return _escaped(secret)
        if secret not in self._variables:
            self._variables[secret] = self._new_replacement(credential)
        return self._variables[secret]

    def _new_replacement(self, credential: Credential) -> str:
        secret = credential.secret
        forms = _forms_of(secret)
        if not any(not call.is_refused and any(map(call.sends, forms)) for call in self._calls):
            # It was never accepted, so any wrong one will do. It may still be real: mistyped, or for another server.
            if credential.prefix == "Basic ":
                return "d3Jvbmc6d3Jvbmc="  # wrong:wrong
            return "wrong-secret" if len(secret) >= names.SHORTEST_SECRET else "x" * len(secret)
        known_name = self._redactor.replacements_in(secret).get(secret, "")
        if known_name.startswith("${env."):
            return known_name
        words = _NOT_IN_VARIABLE.sub("_", credential.name.upper()).strip("_")
        preferred = "API_" + words.removeprefix("X_").removeprefix("API_")
        variable = variables.as_written(f"env.{preferred}")
        number = 1
        while variable in self._variables.values():
            number += 1
            variable = variables.as_written(f"env.{preferred}_{number}")
        return variable


def _credentials_of(call: RecordedCall) -> Iterator[Credential]:
    yield from places.sent_by(call.step)
    for text in call.step.files.values():
        yield from places.find(Search.text, text, search.Source.OUTPUT)
    # In recorded traffic, nobody has checked the values.
    for name, text in sent_values(call):
        if names.is_suspect(name, text, in_request=True):
            yield Credential(name, text)


def _forms_of(secret: str) -> list[str]:
    """Return the ways in which a request may spell a secret."""
    spellings = [secret, quote(secret, safe="", errors="replace"), quote_plus(secret, errors="replace")]
    return list(dict.fromkeys([*spellings, to_json(secret)[1:-1]]))


def _escaped(text: str) -> str:
    """Recorded text stays text, even where it looks like one of our variables."""
    return text.replace("${", "$${")
