"""Finds a working call for each operation, on one running tool. Each call that works is something to build on."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from msgspec import structs

from refusals.authoring.probe.exploring.operations import Arguments, Operation, stems_of
from refusals.authoring.probe.exploring.recipes import (
    Context,
    KnownValue,
    Recipe,
    Steps,
    has_its_variables,
    key_of,
    leaves,
    nouns_of,
    shortest,
    values_received,
    values_sent,
)
from refusals.authoring.probe.exploring.running_tool import RunningTool, has_worked
from refusals.authoring.probe.exploring.search import Miss, Search
from refusals.authoring.probe.exploring.values import ValueMaker
from refusals.catalog.executor_config import ExecutorConfig
from refusals.judge.replies import evaluate
from refusals.model.calls import Reply, Step
from refusals.redaction import names
from refusals.util.json_values import strings_in

_ROUNDS = 3
_CONTEXTS_IN_A_ROUND = 2
_MAX_STEPS_OF_HISTORY = 10


class Walk:
    """The search for the working calls of one executor. It adds the variables that it makes to `saved_names`."""

    def __init__(
        self,
        tool: RunningTool,
        config: ExecutorConfig,
        authors_names: set[str],
        saved_names: set[str],
        on_miss: Callable[[Operation, Miss], None],
    ) -> None:
        self.recipes: dict[Operation, Recipe] = {}
        self._tool = tool
        self._on_miss = on_miss
        self._config = config
        self._authors_names = authors_names
        self._saved_names = saved_names
        self._searches: dict[Operation, Search] = {}
        self._tried: dict[Operation, list[Steps]] = {}
        self._from_examples: list[tuple[Step, Step]] = []
        self._learnt: list[KnownValue] = []
        # A relative path is inside the sandbox only if the tool runs there.
        self._folder = "${tmp}/" if config.cwd else ""

    def build_on(self, operation: Operation, steps: Steps, reply: Reply) -> None:
        """Take the last of an example's steps as the operation's working call."""
        *setup, step = steps
        # An earlier step that is a working call itself has got a `save` for the values of its reply.
        setup = [next((ours for theirs, ours in self._from_examples if theirs == item), item) for item in setup]
        arguments = {key: getattr(step, key) for key in ("args", "json", "query", "form")}
        arguments = {key: value for key, value in arguments.items() if isinstance(value, dict | list)}
        pairs = zip(operation.name.split("/"), (step.request or "").partition("?")[0].split("/"), strict=False)
        arguments["path"] = {template[1:-1]: text for template, text in pairs if template.startswith("{")}
        self._keep(operation, arguments, (*setup, step), reply)
        self._from_examples.append((step, self.recipes[operation].step))

    def find(self, operations: Sequence[Operation], after_each: Callable[[], None]) -> None:
        """Search for each operation. Those that are left get another turn when more is known."""
        ordered = sorted(operations, key=lambda item: (item.deletes, len(self._needs(item)), not item.creates))
        for turn in range(_ROUNDS):
            for operation in ordered:
                if operation not in self.recipes:
                    self._search(operation)
                    if operation in self.recipes or turn == _ROUNDS - 1:
                        after_each()

    def values_for(self, operation: Operation, context: Context) -> ValueMaker:
        """Return what makes the operation's arguments after the context's steps."""
        return ValueMaker(operation, context.known, self._learnt, self._folder)

    def _search(self, operation: Operation) -> None:
        search = self._searches.setdefault(operation, Search(self._tool, partial(self._on_miss, operation)))
        tried = self._tried.setdefault(operation, [])
        limit = len(tried) + _CONTEXTS_IN_A_ROUND
        for context in self._contexts(operation):
            if len(tried) == limit or search.has_hung:
                return
            if context.steps in tried:
                continue
            tried.append(context.steps)
            found = search.run(context.steps, self.values_for(operation, context))
            if found:
                step = operation.step(found[0])
                setup = shortest(context.steps, partial(self._works, step))
                self._keep(operation, found[0], (*setup, step), found[1], context.steps)
                return

    def _works(self, step: Step, setup: Steps) -> bool:
        return has_worked(self._run(step, setup))

    def _run(self, step: Step, setup: Steps) -> Reply | None:
        if not has_its_variables((*setup, step), self._config.saves):
            return None
        is_prepared = self._tool.prepare(setup, may_restart=False)
        self._tool.mark_as_changed()
        return self._tool.reply_to(step) if is_prepared else None

    def _keep(
        self, operation: Operation, arguments: Arguments, steps: Steps, reply: Reply, longer: Steps | None = None
    ) -> None:
        """Note a working call. `longer` is the setup with which the search has found it."""
        again = None if longer is None else self._run(steps[-1], steps[:-1])
        sent = values_sent(operation, arguments)
        literals = [known for known in sent if "${" not in str(known.value).replace("${tmp}", "")]

        def constant(expression: str, value: Any) -> str | None:
            if not isinstance(value, str):
                return None
            text = self._tool.as_written(value)
            # A list that is read twice shows the same generated id both times.
            is_stable = again and evaluate(expression, again) == value and not names.looks_generated(value)
            return text if is_stable or text in strings_in(arguments) else None

        received, save = values_received(operation, reply, constant, self._authors_names | self._saved_names)
        self._saved_names.update(save)
        step = structs.replace(steps[-1], save=steps[-1].save | save)
        inherited = [recipe for recipe in self.recipes.values() if recipe.step in steps]
        known = [*received, *sent, *(value for recipe in reversed(inherited) for value in recipe.context.known)]
        history = [recipe.step for recipe in self._builders() if not recipe.operation.only_reads]
        self._learnt += literals
        misses = self._searches[operation].misses.values() if operation in self._searches else ()
        self.recipes[operation] = Recipe(
            operation,
            arguments,
            Context((*steps[:-1], step), tuple(dict.fromkeys(known))),
            near_misses=tuple(miss.step for miss in misses),
            fallbacks=(longer or (), tuple(history[:_MAX_STEPS_OF_HISTORY])),
        )

    def _builders(self) -> list[Recipe]:
        return [recipe for recipe in self.recipes.values() if not recipe.operation.deletes]

    def _needs(self, operation: Operation) -> list[tuple[str, list[str]]]:
        """Return the name and the nouns of each required argument."""
        arguments = self.values_for(operation, Context()).first_arguments()
        return [(key_of(path), nouns_of(operation, path)) for path, _ in leaves(arguments)]

    def _contexts(self, operation: Operation) -> Iterator[Context]:
        """Yield what may have to happen before the operation, the likeliest first."""
        needs = self._needs(operation)
        stems = set(stems_of(*operation.nouns()))

        def supply(context: Context) -> int:
            return sum(max((known.fit(*need) for known in context.known), default=0) for need in needs)

        def promise(recipe: Recipe) -> tuple[int, bool, int]:
            other = recipe.operation
            is_related = not other.only_reads and not stems.isdisjoint(stems_of(*other.nouns()))
            return supply(recipe.context) + 2 * is_related, not other.only_reads, -len(recipe.context.steps)

        ranked = sorted(self._builders(), key=promise, reverse=True)
        writers = [recipe for recipe in ranked if not recipe.operation.only_reads]
        if not ranked or not needs:
            yield Context()
        if not ranked:
            return
        best = ranked[0].context
        for recipe in ranked[1:]:
            # Another thing that the call names, as an order names both a customer and a product.
            if supply(best.then(recipe.context)) > supply(best) and recipe.operation.creates and operation.creates:
                best = best.then(recipe.context)
        yield best
        if writers:
            # A call may need data to work on, although it does not name it.
            richest = max(writers, key=lambda recipe: len(list(strings_in(recipe.arguments))))
            yield richest.context.then(best)
        yield Context()
        for recipe in ranked[1:]:
            yield recipe.context
