"""Works out who sent a recorded request: the executor itself, one of its roles, or somebody else."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from refusals.authoring.importing.traffic.recorded_calls import RecordedCall
from refusals.authoring.importing.traffic.saved_values import Source
from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.model.calls import Call
from refusals.model.roles import Credentials, Headers, headers_for
from refusals.redaction import names

_UNAUTHORIZED = 401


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

    def of(self, call: RecordedCall, saved_headers: dict[str, str]) -> Login:
        """Return the call's login. `saved_headers` are those of its headers that have variables, in lower case."""
        sent = {name.lower(): value for name, value in call.entry.headers.items()}
        role = self._role_of(sent) or self._role_of(sent | saved_headers)
        given = self._roles[role] if role else self._own
        headers: Headers = {}
        for name, value in call.step.headers.items():
            lower = name.lower()
            is_given = lower in given and given[lower] in (value, saved_headers.get(lower, value))
            if not is_given and not self.is_own(lower, value):
                headers[name] = value
        for name, value in given.items():
            if value is not None and name not in sent and self._was_left_out(name, call):
                headers[name.title()] = None
        return Login(role, headers)

    def is_own(self, header: str, value: str | None) -> bool:
        """Tell whether the executor's own header takes the place of this recorded one."""
        return value is not None and self._recorded_own.get(header.lower()) == value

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


def _from_environment(reference: str) -> Any:
    with contextlib.suppress(variables.Unset):
        return variables.from_env(reference, os.environ)
    return variables.as_written(reference)
