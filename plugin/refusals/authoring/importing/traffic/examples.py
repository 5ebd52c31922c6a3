"""Writes a pair of recorded calls, and the calls that they need, as the steps of an example."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from refusals.authoring.drafts.message_templates import NamedValue
from refusals.authoring.importing.traffic.credentials import Logins, Secrets
from refusals.authoring.importing.traffic.pairing import Pair
from refusals.authoring.importing.traffic.recorded_calls import RecordedCall
from refusals.authoring.importing.traffic.saved_values import (
    IN_PATH,
    SentValue,
    Source,
    Sources,
    sent_cookies,
    sent_values,
)
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.model.keys import as_data
from refusals.redaction import HIDDEN
from refusals.util.urls import RequestLine

# A chain of values that is longer than this, such as the pages of a list, is not followed to its start.
_MAX_STEPS = 60
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9_]+|^(?=\d)")
# The path of a redirect, up to the first thing that may differ from run to run.
_FIXED_START = r"^(?:https?://[^/]+)?([A-Za-z/_.-]*)"
_KEYS_WITH_VALUES = ("query", "json", "form", "body", "multipart")


class Traffic(NamedTuple):
    """The calls of one file, with what is known about them."""

    calls: Sequence[RecordedCall]
    config: ExecutorConfig
    sources: Sources
    logins: Logins
    secrets: Secrets


class ExampleWriter:
    """One example: a pair, the `writes` that make its state, and each call that gave out a value which these send.

    With `shares_setup`, a borrowed call is left out if the setup has the same one, as when two tests have one fixture.
    """

    def __init__(
        self, traffic: Traffic, pair: Pair, writes: Iterable[RecordedCall], *, shares_setup: bool = True
    ) -> None:
        self._traffic = traffic
        self._pair = pair
        self._uses_jar = traffic.config.keeps_cookies
        self._values: dict[RecordedCall, dict[SentValue, Source]] = {}
        self._cookies: dict[RecordedCall, dict[str, Source]] = {}
        self._names: dict[Source, str] = {}
        pending = [*writes, *pair.calls]
        while pending:
            call = pending.pop()
            if call not in self._values:
                pending += self._find_sources(call)
        self.calls = sorted(self._values, key=lambda call: (call.is_borrowed, call.index))
        if shares_setup:
            self._share_setup()
        for call in self.calls:
            traffic.secrets.learn_from(call)

    @property
    def saved_values(self) -> list[NamedValue]:
        """The recorded values of `before` that are others on each run."""
        return [NamedValue(source.name, value.text) for value, source in self._values[self._pair.before].items()]

    def keys(self) -> dict[str, Any]:
        """Return `setup`, `before` and `after` as data. A key with no step is left out."""
        steps = {call: self._step(call) for call in self.calls}
        for source, name in self._names.items():
            steps[source.call].setdefault("save", {})[name] = source.expression
        position = self.calls.index(self._pair.before)
        ordered = list(steps.values())
        keys = {"setup": ordered[:position], "before": ordered[position], "after": ordered[position + 1 :]}
        keys |= self._pair.catalog_keys or {}
        return {key: value for key, value in keys.items() if value}

    def _share_setup(self) -> None:
        setup = self.calls[: self.calls.index(self._pair.before)]
        twins = {}
        for call in self.calls:
            same = [earlier for earlier in setup if self._template(earlier) == self._template(call)]
            if same and call.is_borrowed and call is not self._pair.after:
                twins[call] = same[-1]
                setup.remove(same[-1])
        self.calls = [call for call in self.calls if call not in twins]
        found: list[dict[Any, Source]] = [*self._values.values(), *self._cookies.values()]
        for sources in found:
            for key, source in sources.items():
                sources[key] = source._replace(call=twins.get(source.call, source.call))

    def _template(self, call: RecordedCall) -> tuple[str, str, bytes]:
        """Return the request without the values that replies gave out."""
        target = call.entry.target
        body = call.entry.body or b""
        for value in self._values[call]:
            target = target.replace(value.text, "")
            body = body.replace(value.text.encode(errors="replace"), b"")
        return call.entry.method, target, body

    def _find_sources(self, call: RecordedCall) -> list[RecordedCall]:
        """Note where the call's values and cookies came from, and return those calls."""
        sources = self._traffic.sources
        values = self._values[call] = {}
        cookies = self._cookies[call] = {}
        if len(self._values) > _MAX_STEPS:
            return []
        for value in sent_values(call):
            if self._traffic.logins.is_own(value.name, call):
                continue
            source = sources.of_value(call, value, None if call.is_borrowed else self._pair.before)
            if source:
                values[value] = _on_side_of(call, source)
        for name, text in sent_cookies(call).items():
            source = sources.of_cookie(call, name, text)
            if source:
                cookies[name] = _on_side_of(call, source)
        return [source.call for source in (*values.values(), *cookies.values())]

    def _step(self, call: RecordedCall) -> dict[str, Any]:
        recorded = as_data(call.step)
        step: dict[str, Any] = {"request": self._request_line(call)} | self._login_keys(call)
        for key in _KEYS_WITH_VALUES:
            if key in recorded:
                step[key] = self._written(recorded[key], key, call)
        if call.step.files:
            step["files"] = {path: self._file_text(text, call) for path, text in call.step.files.items()}
        if 300 <= call.answer.status < 400 and not call.is_refused:
            step["expect"] = _expected_redirect(call)
        return step

    def _request_line(self, call: RecordedCall) -> str:
        line = RequestLine.parse(call.step.request or "")
        segments = []
        for segment in line.address.split("/"):
            source = self._values[call].get(SentValue(IN_PATH, unquote(segment)))
            segments.append(self._variable(source) if source else self._written(segment, "", call))
        target = "/".join(segments)
        if line.query:
            target += "?" + self._written(line.query, "", call)
        return f"{line.method} {target}"

    def _login_keys(self, call: RecordedCall) -> dict[str, Any]:
        """Return the step's `as` and `headers`."""
        with_variables = {}
        for name, value in call.step.headers.items():
            scheme, space, text = (value or "").rpartition(" ")
            source = self._values[call].get(SentValue(name, text))
            if source:
                with_variables[name.lower()] = self._written(scheme + space, "", call) + self._variable(source)
        login = self._traffic.logins.of(call, with_variables)
        headers: dict[str, str | None] = {}
        for name, value in login.headers.items():
            if name.lower() != "cookie":
                headers[name] = with_variables.get(name.lower()) or self._written(value, name, call)
        keys = {"as": login.role, "headers": headers | self._cookie_header(call)}
        return {key: value for key, value in keys.items() if value}

    def _cookie_header(self, call: RecordedCall) -> dict[str, str | None]:
        """A cookie that no reply has set is left out, because it may be a credential."""
        cookies = self._cookies[call]
        if not self._uses_jar:
            pairs = [f"{name}={self._variable(source)}" for name, source in cookies.items()]
            return {"Cookie": "; ".join(pairs)} if pairs else {}
        earlier = self.calls[: self.calls.index(call)]
        jar_is_filled = any("set-cookie" in other.answer.reply_headers for other in earlier)
        if call.is_refused and jar_is_filled and not sent_cookies(call):
            return {"Cookie": None}
        return {}

    def _written(self, value: Any, name: str, call: RecordedCall) -> Any:
        """Return recorded data as a step writes it: with variables in place of saved values and of credentials."""
        if isinstance(value, dict):
            return {key: self._written(item, key, call) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._written(item, name, call) for item in value]
        if type(value) not in (str, int):
            return value
        source = self._values[call].get(SentValue(name, str(value)))
        if source:
            return self._variable(source)
        text = self._traffic.secrets.replace_in(str(value), name, call)
        return value if text == str(value) else text

    def _file_text(self, text: str, call: RecordedCall) -> str:
        """Variables are not filled in in a file, so a credential there is only hidden."""
        return str(variables.fill(self._traffic.secrets.replace_in(text, "", call), lambda _: HIDDEN, typed=False))

    def _variable(self, source: Source) -> str:
        if source not in self._names:
            preferred = self._traffic.logins.fixture_variable(source) or _NOT_IN_NAME.sub("_", source.name) or "value"
            taken = {*self._names.values(), *self._traffic.config.saves, "base_url"}
            name = preferred
            number = 1
            while name in taken or variables.is_predefined(name):
                number += 1
                name = f"{preferred}_{number}"
            self._names[source] = name
        return variables.as_written(self._names[source])


def _on_side_of(call: RecordedCall, source: Source) -> Source:
    """What a borrowed call needs is borrowed too."""
    return source._replace(call=source.call.borrowed) if call.is_borrowed else source


def _expected_redirect(call: RecordedCall) -> dict[str, Any]:
    """The status alone would also hold for a redirect to a login page, so the address is checked too."""
    expect: dict[str, Any] = {"status": call.answer.status}
    location = call.answer.reply_headers.get("location", "")
    start = re.findall(_FIXED_START, location)[0]
    if start and start == location:
        expect["that"] = f"headers.location == '{start}'"
    elif start:
        folder = start[: start.rfind("/") + 1]
        expect["that"] = f"starts_with(regex(headers.location, '{_FIXED_START}'), '{folder}')"
    return expect
