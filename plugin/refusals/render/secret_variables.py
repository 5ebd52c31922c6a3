"""Names a variable for each hidden credential of an example, so that a reader can tell which one to provide."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.model.calls import Step
from refusals.redaction import NUMBERED_HIDDEN, names
from refusals.render import rewriting
from refusals.render.steps import StepView

# Such as `--token `, `API_KEY=` or `"password": "`, at the end of a text.
_NAME_BEFORE_A_VALUE = re.compile(r"""(?:--([\w-]+) |([\w-]+)["']? *[=:>] *)["']?(?:Bearer )?$""")
_LONGEST_NAME = 60
# The start of a URL that has a host.
SERVER = re.compile("://[^/]")
# With more, it may be a key, a PIN, an IP address or a port.
_MOST_DIGITS_IN_A_SETTING = 3
_KEYS_WITH_TEXT = (
    *("request", "resource", "graphql", "variables", "query", "args", "json", "form", "multipart", "body"),
    *("run", "stdin", "files"),
)


class _Place(NamedTuple):
    """A text that may hold a hidden credential."""

    text: str
    # The header, member or setting that it is the value of.
    key: str
    # Follows the words "the credential".
    where: str
    role: str = ""
    # Tells it from another credential of the same name.
    step_label: str = ""


class SecretVariables:
    """Turns each `[redacted]` of one example into a variable such as `${env.ADMIN_TOKEN}` or `${env.X_API_KEY}`."""

    def __init__(self, config: ExecutorConfig, steps: Sequence[StepView]) -> None:
        self._references: dict[str, str] = {}
        # The reference of each variable, with words that say which credential it is.
        self.meanings: dict[str, str] = {}
        # The executor's come first, so that they have the same names on every page.
        every_step = [*steps, *(view.poll for view in steps if view.poll)]
        places = [*_in_executor(config), *(place for view in every_step for place in _in_step(view))]
        self._taken = set(variables.references([place.text for place in places]))
        for place in places:
            for hidden in NUMBERED_HIDDEN.finditer(place.text):
                if hidden[0] not in self._references:
                    self._add(hidden, place)

    def in_text(self, text: str) -> str:
        """Put a variable in the place of each hidden credential."""
        return NUMBERED_HIDDEN.sub(self._variable, text)

    def in_call(self, step: Step) -> Step:
        """Put a variable in the place of each hidden credential of the step's call."""
        if not self._references or "[redacted" not in repr(step):
            return step
        return rewriting.rewrite_call(step, lambda text, _: self.in_text(text))

    def _variable(self, hidden: re.Match[str]) -> str:
        if hidden[0] not in self._references:
            self._add(hidden, _Place(hidden.string, "", "in the example"))
        return variables.as_written(self._references[hidden[0]])

    def _add(self, hidden: re.Match[str], place: _Place) -> None:
        before = _NAME_BEFORE_A_VALUE.search(place.text[: hidden.start()][-_LONGEST_NAME:])
        key = (before[1] or before[2]) if before else place.key
        if key.lower() == "authorization":
            key = "token" if place.role else "api_token"
        # A name such as PATH or USER would already have a value.
        if not names.is_credential(key):
            key += " secret"
        name = _in_capitals(f"{place.role} {key}")
        if f"env.{name}" in self._taken:
            name = _in_capitals(f"{place.step_label} {name}")
        reference = f"env.{name}"
        number = 1
        while reference in self._taken:
            number += 1
            reference = f"env.{name}_{number}"
        self._taken.add(reference)
        self._references[hidden[0]] = reference
        self.meanings[reference] = f"the credential {place.where}"


def is_private_setting(name: str, value: str) -> bool:
    """Tell whether a value of an executor's `env` may be a credential, or lead to a server of the author's."""
    references = list(variables.references(value))
    if any(reference == "tmp" or variables.is_port(reference) for reference in references):
        # It keeps the tool inside the example's own folder or ports.
        return False
    if names.is_credential(name) and not references:
        return True
    written = variables.VARIABLE.sub("_", value)
    return bool(SERVER.search(written)) or sum(map(str.isdigit, written)) > _MOST_DIGITS_IN_A_SETTING


def _in_capitals(words: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words)
    return "_".join(re.findall("[A-Z0-9]+", words.upper())).lstrip("0123456789_") or "SECRET"


def _in_executor(config: ExecutorConfig) -> Iterator[_Place]:
    credentials = config.credentials
    yield from _in_login(credentials.headers, credentials.basic_auth, "", "")
    for name, role in credentials.roles.items():
        if role:
            for place in _in_login(role.headers, role.basic_auth, f" of the role `{name}`", ""):
                yield place._replace(role=name)
    for key, text in _texts([config.env, config.server_command], ""):
        yield _Place(text, key, "in the tool's settings")


def _in_step(view: StepView) -> Iterator[_Place]:
    step = view.sent
    if step.run is not None:
        # The name of a flag is then in the same text as its value.
        step = structs.replace(step, run=" ".join(variables.split_command(step.run)))
    mention = view.mention or "the example's files"
    yield from _in_login(step.headers, step.basic_auth, f" of {mention}", view.short_label)
    for key, text in _texts([getattr(step, key) for key in _KEYS_WITH_TEXT], ""):
        yield _Place(text, key, f"in {mention}", step_label=view.short_label)


def _in_login(headers: Any, basic_auth: Any, owner: str, step_label: str) -> Iterator[_Place]:
    for name, text in _texts(headers, ""):
        yield _Place(text, name, f"in the `{name}` header{owner}", step_label=step_label)
    if isinstance(basic_auth, str):
        user, _, password = basic_auth.partition(":")
        yield _Place(user, "user", f"that is the user name{owner}", step_label=step_label)
        yield _Place(password, "password", f"that is the password{owner}", step_label=step_label)


def _texts(value: Any, key: str) -> Iterator[tuple[str, str]]:
    """Yield each text in a value, with the name of the nearest member that holds it."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, str(name))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, key)
