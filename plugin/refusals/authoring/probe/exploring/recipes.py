"""A working call with the steps that it needs first, and the values that these make known to later calls."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, structs

from refusals.authoring.drafts.message_templates import unused_placeholder
from refusals.authoring.probe.exploring.operations import Arguments, Operation, stems_of, words_of
from refusals.authoring.probe.mutations import KeyPath
from refusals.catalog import variables
from refusals.formats.error_bodies import member_path
from refusals.model.calls import Reply, Step

Steps = tuple[Step, ...]

_MAX_VALUES_OF_A_REPLY = 30
_MAX_VALUE_LENGTH = 200
# In `Created task 7f3a`, the id is a word with a digit, and the word before it tells where to find it again.
_ID_IN_TEXT = re.compile(r"(?P<label>[A-Za-z]+[:=# ]+)(?P<id>[\w-]*\d[\w-]*)")


class KnownValue(NamedTuple):
    """A value that a working call has sent, or the variable for one that it got. `owners` are stems of nouns."""

    key: str
    owners: frozenset[str]
    value: Any
    is_text: bool
    # Whether `value` is one of our variables. What it holds is judged each time that it is saved.
    is_saved: bool = False

    def fit(self, key: str, nouns: Iterable[str]) -> int:
        """Return how well it suits an argument of this name, from 0 to 3."""
        wanted, own, owners = stems_of(key) or (key,), stems_of(self.key) or (self.key,), stems_of(*nouns)
        if wanted == own:
            return 2 if self.owners.isdisjoint(owners) else 3
        is_described = self.owners.union(own).issuperset(wanted)
        if wanted[-1] == own[-1]:
            return 3 if is_described and (len(wanted) > 1 or not set(own).isdisjoint(owners)) else 1
        return int(is_described)


class Context(NamedTuple):
    """Steps that work, and what is known after them, the latest first."""

    steps: Steps = ()
    known: tuple[KnownValue, ...] = ()

    def then(self, other: "Context") -> "Context":
        """Return this context followed by what it lacks of another."""
        steps = tuple(step for step in other.steps if step not in self.steps)
        return Context(self.steps + steps, tuple(dict.fromkeys(other.known + self.known)))


class Recipe(Struct, frozen=True, eq=False):
    """A working call. The last step of `context` is the call, and the others are the fewest that it needs."""

    operation: Operation
    arguments: Arguments
    context: Context
    # Calls of the same operation that were refused on the way to this one.
    near_misses: Steps = ()
    # Longer setups, in case the short one only worked through what other calls had left on the running tool.
    fallbacks: tuple[Steps, ...] = ()

    @property
    def step(self) -> Step:
        """The working call."""
        return self.context.steps[-1]

    @property
    def setup(self) -> Steps:
        """The steps before it."""
        return self.context.steps[:-1]


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yield each text, number and boolean with its path. Of a list, only the first item counts."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from leaves(item, (*path, name))
    elif isinstance(value, list):
        for item in value[:1]:
            yield from leaves(item, (*path, 0))
    elif value is not None:
        yield path, value


def key_of(path: KeyPath) -> str:
    """Return the name of the innermost member on a path."""
    return next((item for item in reversed(path) if isinstance(item, str)), "")


def nouns_of(operation: Operation, path: KeyPath) -> list[str]:
    """Return the words for what the argument at `path` belongs to."""
    return operation.nouns(key_of(path) if path[:1] == ("path",) else "")


def values_sent(operation: Operation, arguments: Arguments) -> list[KnownValue]:
    """Return the texts and numbers of a call."""
    return [
        KnownValue(key_of(path), frozenset(stems_of(*nouns_of(operation, path))), value, isinstance(value, str))
        for path, value in leaves(arguments)
        if not isinstance(value, bool)
    ]


def values_received(
    operation: Operation, reply: Reply, constant: Callable[[str, Any], Any], taken_names: set[str]
) -> tuple[list[KnownValue], dict[str, str]]:
    """Return the values of a reply, and the `save` for those that need a variable.

    `constant` takes an expression with its value, and gives what to write in place of a variable, or None.
    """
    known = []
    save: dict[str, str] = {}
    nouns = operation.nouns()
    for path, expression, value in itertools.islice(_places_in(reply), _MAX_VALUES_OF_A_REPLY):
        if type(value) not in (str, int) or not 0 < len(str(value)) <= _MAX_VALUE_LENGTH:
            continue
        key = key_of(path) or "id"
        written = constant(expression, value)
        is_saved = written is None
        if is_saved:
            words = {stems_of(word): word for word in (*nouns[-1:], *words_of(key))}.values()
            name = unused_placeholder("_".join(words), {*taken_names, *save, *variables.BUILT_IN})
            save[name] = expression
            written = variables.as_written(name)
        owners = frozenset(stems_of(*nouns, key_of(path[:-1])))
        known.append(KnownValue(key, owners, written, isinstance(value, str), is_saved))
    return known, save


def _places_in(reply: Reply) -> Iterator[tuple[KeyPath, str, Any]]:
    # A tool that returns a sentence may also send it as the only member of its structured content.
    if reply.json is None or [value for _, value in leaves(reply.json)] == [reply.text]:
        for found in itertools.islice(_ID_IN_TEXT.finditer(reply.text[:_MAX_VALUE_LENGTH]), 2):
            expression = rf"regex(text, '{found['label']}([\w-]*\d[\w-]*)')"
            if found["id"].isdecimal():
                yield (), f"to_number({expression})", int(found["id"])
            else:
                yield (), expression, found["id"]
        return
    for path, value in leaves(reply.json):
        expression = "json"
        for item in path:
            expression = member_path(expression, item) if isinstance(item, str) else f"{expression}[{item}]"
        yield path, expression, value


def has_its_variables(steps: Sequence[Step], given: Iterable[str]) -> bool:
    """Tell whether each variable that a step uses is built in, `given`, or saved by an earlier step."""
    saved = set(given)
    for step in steps:
        for name in variables.in_step(step):
            if name not in saved and not variables.is_predefined(name) and not variables.ENV.fullmatch(name):
                return False
        saved.update(step.save)
    return True


def without_unused_saves(steps: Sequence[Step], ours: set[str]) -> Steps:
    """Remove those of `ours` from each `save` that no step uses."""
    unused = ours - {name for step in steps for name in variables.in_step(step)}
    return tuple(
        structs.replace(step, save={name: text for name, text in step.save.items() if name not in unused})
        for step in steps
    )


def shortest(setup: Steps, works: Callable[[Steps], bool]) -> Steps:
    """Leave out each step without which the setup still `works`, the last one first."""
    for index in reversed(range(len(setup))):
        shorter = setup[:index] + setup[index + 1 :]
        if works(shorter):
            setup = shorter
    return setup
