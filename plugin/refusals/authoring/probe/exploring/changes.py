"""Lists the changes to a call that the walk has found: of its arguments, of those that it lacks, and of the order."""

from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from msgspec import structs

from refusals.authoring.probe.exploring.recipes import Recipe, Steps, key_of
from refusals.authoring.probe.exploring.search import optional_paths
from refusals.authoring.probe.exploring.values import ValueMaker, address_for
from refusals.authoring.probe.mutations import (
    CallPart,
    Mutation,
    call_mutations_of,
    edited,
    mutations_of,
    operation_name,
)
from refusals.authoring.probe.wrong_values import MutationKind, WrongValue, WrongValueMaker
from refusals.model.calls import Step
from refusals.run.bindings import Binding

_MAX_OPTIONAL_ARGUMENTS = 12
# An argument that many operations share is checked by the same code, so a few of them stand for all.
_OPERATIONS_FOR_A_SHARED_ARGUMENT = 3


class Change(NamedTuple):
    """A changed call, and the steps before it."""

    setup: Steps
    mutation: Mutation


class ChangeMaker:
    """Makes the changes for the recipes of one executor."""

    def __init__(self, recipes: Iterable[Recipe], binding: Binding, seed: int) -> None:
        self._deleters = [recipe for recipe in recipes if recipe.operation.deletes and recipe.setup]
        self._binding = binding
        self._seed = seed
        self._counts: Counter[object] = Counter()

    def changes_of(self, recipe: Recipe, values: ValueMaker) -> list[Change]:
        """Return the changes of one recipe. Those that need another setup come last."""
        step = structs.replace(recipe.step, save={})
        saved = {name: "text" for earlier in recipe.setup for name in earlier.save}
        mutations = []
        for mutation in (*mutations_of(step, saved, self._seed), *self._with_optional(recipe, values)):
            # Any other address would be another machine's, or another program's.
            if address_for(mutation.key) and mutation.kind not in (MutationKind.DROP, MutationKind.ADD_OPTION):
                continue
            identity = (mutation.kind, mutation.part, mutation.path, (step.request or "").split(" ")[0])
            self._counts[identity] += 1
            is_particular = mutation.part is CallPart.URL_PATH or mutation.kind is MutationKind.ADD_KEY
            if is_particular or self._counts[identity] <= _OPERATIONS_FOR_A_SHARED_ARGUMENT:
                mutations.append(mutation)
        mutations += [_whole_call(MutationKind.OTHER_VALUES, miss) for miss in recipe.near_misses]
        for mutation in call_mutations_of(step, self._binding, {*saved, *self._binding.config.saves}):
            if mutation.kind is MutationKind.SENT_TWICE and recipe.operation.deletes:
                mutation = structs.replace(mutation, repair=recipe.setup[-1:])
            mutations.append(mutation)
        return [*(Change(recipe.setup, mutation) for mutation in mutations), *self._in_another_order(recipe, step)]

    def _with_optional(self, recipe: Recipe, values: ValueMaker) -> Iterator[Mutation]:
        paths = list(optional_paths(recipe.arguments, values))
        paths = Random(self._seed).sample(paths, min(len(paths), _MAX_OPTIONAL_ARGUMENTS))
        for path in paths:
            usual = values.candidates(path)[0]
            wrong_values = [WrongValue(MutationKind.ADD_OPTION, usual)]
            if not address_for(key_of(path), values.shape_at(path)):
                wrong_values += WrongValueMaker(self._seed).for_json(usual)
            for kind, value in wrong_values:
                if kind not in (MutationKind.EMPTY, MutationKind.TOO_LONG, MutationKind.TOO_LARGE):
                    step = recipe.operation.step(edited(recipe.arguments, path, value))
                    yield Mutation(kind, CallPart(path[0]), path[1:], step)

    def _in_another_order(self, recipe: Recipe, step: Step) -> Iterator[Change]:
        setup = recipe.setup
        for index, left_out in enumerate(setup):
            yield Change(setup[:index], _whole_call(MutationKind.LEFT_OUT, step, left_out, setup[index:]))
        for deleter in self._deleters:
            made = len(deleter.setup)
            if deleter.setup == setup[:made]:
                mutation = _whole_call(MutationKind.AFTER_DELETE, step, deleter.step, setup[made - 1 :])
                yield Change((*setup, deleter.step), mutation)


def _whole_call(kind: MutationKind, step: Step, other: Step | None = None, repair: Steps = ()) -> Mutation:
    return Mutation(kind, CallPart.WHOLE_CALL, (operation_name(other) if other else "",), step, repair)
