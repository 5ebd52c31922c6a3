"""Explores one executor: finds its working calls, confirms each alone, and sends its changes to a running tool."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

from msgspec import Struct, field, structs

from refusals.authoring.probe.exploring import operations
from refusals.authoring.probe.exploring.changes import Change, ChangeMaker
from refusals.authoring.probe.exploring.operations import Operation
from refusals.authoring.probe.exploring.recipes import Recipe, Steps, has_its_variables, shortest, without_unused_saves
from refusals.authoring.probe.exploring.running_tool import RunningTool, has_worked, stays_inside
from refusals.authoring.probe.exploring.search import Miss
from refusals.authoring.probe.exploring.walk import Walk
from refusals.authoring.probe.mutations import CallPart, Mutation
from refusals.authoring.probe.plan import ProbePlan, SafeCalls, Trial
from refusals.authoring.probe.trial import TrialDefect, defects_of
from refusals.authoring.probe.wrong_values import MutationKind
from refusals.catalog.model import Example, Topic
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Problem, error
from refusals.run.api_documents import read_api_document
from refusals.run.cases import Case
from refusals.run.own_servers import require_own_server
from refusals.run.pool import SessionPool
from refusals.run.process_state import in_parallel
from refusals.run.session import Session
from refusals.run.steps import require_not_broken

# Takes a label and a number of steps, and gives the function to call after each step, from any thread.
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


class Exploration(Struct):
    """What is known so far of one executor. It is filled in as the work goes on, so that Ctrl-C loses nothing."""

    operations: list[Operation] = []
    working: set[Operation] = set()
    # The operations that only `disposable` would allow.
    left_out: list[Operation] = []
    # The defects that a running tool has shown, by the operation's name. They are not confirmed yet.
    suspects: dict[str, list[TrialDefect]] = {}
    # The variables in which the walk keeps the values of replies.
    saved_names: set[str] = field(default_factory=set)
    calls_sent: dict[str, int] = {}

    def require_harmless(self, session: Session, step: Step) -> None:
        """Raise `Problem` if a value that was saved to be sent on leads out of the sandbox this time."""
        for name in self.saved_names & session.saved.keys():
            if not stays_inside(session.saved[name], session):
                message = f"this call is not sent: ${{{name}}} may name another machine, or a path outside the sandbox"
                raise Problem(error("external_server", step.where, message, "write an example for this operation."))


class Explorer:
    """Fills in an `Exploration`. Its methods raise `Problem` if the tool does not start or gives no schema."""

    def __init__(self, pool: SessionPool, executor: str, plan: ProbePlan, found: Exploration) -> None:
        self._pool = pool
        self._executor = executor
        self._config = pool.catalog.settings.executors[executor]
        self._plan = plan
        self._found = found
        self._safe_calls = SafeCalls({} if self._config.disposable else {executor: set()})

    def explore(self, seed: int, jobs: int | None, progress: Progress) -> None:
        """Find a call for each operation that has no example, and note what its changes get."""
        found = self._found
        found.operations = self._list_operations()
        examples = list(self._examples())
        found.working = {operation for operation, _, _ in examples}
        wanted = [operation for operation in found.operations if operation not in found.working]
        found.left_out = [item for item in wanted if not (self._config.disposable or item.only_reads)]
        wanted = [operation for operation in wanted if operation not in found.left_out]
        if not wanted:
            return
        with self._tool() as tool, progress("Finding working calls", len(wanted)) as advance:
            walk = self._walk(tool, examples, wanted, advance)
        maker = ChangeMaker(walk.recipes.values(), self._pool.bindings[self._executor], seed)
        changes = {}
        for operation in wanted:
            if recipe := walk.recipes.get(operation):
                changes[operation] = maker.changes_of(recipe, walk.values_for(operation, recipe.context))

        with progress("Changing them", len(wanted)) as advance:

            def run_batch(indexes: list[int]) -> None:
                (operation,) = (wanted[index] for index in indexes)
                if operation in changes:
                    with self._tool() as tool:
                        self._screen(tool, walk.recipes[operation], changes[operation])
                advance()

            in_parallel(self._pool, run_batch, [[index] for index in range(len(wanted))], jobs)

    def _tool(self) -> RunningTool:
        return RunningTool(self._pool, self._executor, self._found.operations, self._found.saved_names)

    def _list_operations(self) -> list[Operation]:
        if self._config.openapi:
            document = read_api_document(self._pool.catalog, self._executor, require_own_server)
            return operations.from_document(document, self._config)
        with self._pool.session(self._executor, {}) as session:
            assert session.safe_executor
            tools = session.safe_executor.tools()
            if isinstance(tools, Reply):
                require_not_broken(Step(method="tools/list", where=self._config.where), tools, "tools/list")
            read_only = session.safe_executor.read_only_tools()
        if not self._config.disposable:
            self._safe_calls = SafeCalls({self._executor: read_only})
        return operations.from_tools(tools if isinstance(tools, dict) else {}, read_only, self._config)

    def _examples(self) -> Iterator[tuple[Operation, Steps, Reply]]:
        """Yield each working call of the examples, after the steps that lead up to it, with its reply."""
        for case, result in sorted(self._plan.passed, key=lambda pair: len(pair[0].example.steps)):
            example = case.example
            files = {name: text for fixture in example.given_fixtures for name, text in fixture.files.items()}
            for exchange in result.exchanges:
                if case.executors[0] != self._executor or exchange.phase not in ("after", "calls"):
                    continue
                first, *rest = (*example.all_setup, *(example.after or example.calls)[: exchange.step + 1])
                steps = (structs.replace(first, files=files | example.files | first.files), *rest)
                called = [operation for operation in self._found.operations if operation.is_called_by(steps[-1])]
                if called:
                    yield min(called, key=lambda operation: operation.path.count("{")), steps, exchange.reply

    def _walk(
        self,
        tool: RunningTool,
        examples: Sequence[tuple[Operation, Steps, Reply]],
        wanted: Sequence[Operation],
        advance: Callable[[], None],
    ) -> Walk:
        def note_miss(operation: Operation, miss: Miss) -> None:
            mutation = Mutation(MutationKind.OTHER_VALUES, CallPart.WHOLE_CALL, ("",), miss.step)
            trial = self._trial(operation, Change(miss.setup, mutation), miss.step, None)
            self._note(tool, operation, trial, miss.sent, miss.reply)

        authors_names = self._config.saves | {name for _, steps, _ in examples for step in steps for name in step.save}
        walk = Walk(tool, self._config, authors_names, self._found.saved_names, note_miss)
        for operation, steps, reply in examples:
            if operation not in walk.recipes and has_its_variables(steps, self._config.saves):
                walk.build_on(operation, steps, reply)
        walk.find(wanted, advance)
        return walk

    def _screen(self, tool: RunningTool, recipe: Recipe, changes: Sequence[Change]) -> None:
        """Confirm a recipe in a new sandbox, and then send its changes there."""
        step = structs.replace(recipe.step, save={})
        replies = []

        def works_alone(setup: Steps) -> bool:
            tool.stop()
            if not has_its_variables((*setup, step), self._config.saves) or not tool.prepare(setup):
                return False
            reply = tool.reply_to(step)
            if reply and has_worked(reply):
                replies.append(reply)
            return has_worked(reply)

        needs_more_setup = not works_alone(recipe.setup)
        if needs_more_setup:
            fallbacks = [setup for setup in recipe.fallbacks if len(setup) > len(recipe.setup)]
            longer = next(filter(works_alone, fallbacks), None)
            if longer is None:
                return
            setup = shortest(longer, works_alone)
            changes = [Change(setup, change.mutation) for change in changes if change.setup == recipe.setup]
            changes.append(
                Change((), Mutation(MutationKind.LEFT_OUT, CallPart.WHOLE_CALL, ("its setup",), step, setup))
            )
            tool.stop()
        self._found.working.add(recipe.operation)
        # The calls that were refused on the way are among the changes, and have a right call now.
        self._found.suspects[recipe.operation.name] = []
        # If the call can be repeated, a changed call that succeeds is unlikely to get in the way of the next.
        is_repeatable = has_worked(tool.reply_to(step))
        tool.mark_as_changed()
        for change in changes:
            mutation = change.mutation
            steps = (*change.setup, mutation.step, *mutation.repair, step)
            is_allowed = self._safe_calls.allows(self._executor, mutation.step)
            if not is_allowed or not has_its_variables(steps, self._config.saves):
                continue
            if needs_more_setup and mutation.kind is MutationKind.LEFT_OUT:
                # That setup changes the whole tool, so new names do not undo it.
                tool.stop()
            trial = self._trial(recipe.operation, change, step, replies[-1])
            sent = tool.send(mutation.step) if tool.prepare((*change.setup, *trial.preparation.calls)) else None
            if sent:
                self._note(tool, recipe.operation, trial, *sent)
                tool.stop_if_lost(sent[1])
                if sent[1].outcome == "ok" and (not is_repeatable or mutation.part is CallPart.WHOLE_CALL):
                    tool.mark_as_changed()

    def _trial(self, operation: Operation, change: Change, step: Step, working_reply: Reply | None) -> Trial:
        """Return the trial that would send a change alone."""
        steps = (*change.setup, change.mutation.step, *change.mutation.repair, step)
        pruned = without_unused_saves(steps, self._found.saved_names)
        count = len(change.setup)
        example = Example(executor=(self._executor,), setup=pruned[:count], calls=(step,), where=self._config.where)
        case = Case(Topic(title=operation.name, examples=(example,)), 0, (self._executor,))
        mutation = structs.replace(change.mutation, repair=pruned[count + 1 : -1])
        return Trial(case, 0, mutation, working_reply, is_explored=True)

    def _note(self, tool: RunningTool, operation: Operation, trial: Trial, sent: Step, reply: Reply) -> None:
        self._found.calls_sent[operation.name] = self._found.calls_sent.get(operation.name, 0) + 1
        self._found.suspects.setdefault(operation.name, []).extend(defects_of(tool.session, trial, sent, reply))
