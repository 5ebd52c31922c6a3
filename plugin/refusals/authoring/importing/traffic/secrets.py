"""Finds the credentials of a recorded request, and decides what a step sends in place of each."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote, quote_plus

from refusals.authoring.importing.traffic.recorded_calls import RecordedCall
from refusals.authoring.importing.traffic.saved_values import sent_values
from refusals.catalog import variables
from refusals.catalog.model import CatalogModel
from refusals.redaction import Redactor, names, places
from refusals.redaction.search import Credential, Search, Source
from refusals.util.json_values import to_json

_NOT_IN_VARIABLE = re.compile(r"[^A-Z0-9]+")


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

    def find_in(self, text: str) -> str | None:
        """Return the name of a credential that the text still holds, or None."""
        for secret, credential in self._known.items():
            if secret in text and len(secret) >= names.SHORTEST_SECRET and not self._is_in_catalog(secret):
                return credential.name
        return None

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
        yield from places.find(Search.text, text, Source.OUTPUT)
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
