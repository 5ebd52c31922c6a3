"""Runs one example in the order that an agent would: setup, before, readback, after."""

from typing import Any, Literal

from msgspec import structs

from refusals.calls import Reply, Step
from refusals.catalog.model import Entry, Example, Refusal
from refusals.catalog.operations import same_operation
from refusals.diagnostics import Finding, Problem, error, suggest_choice, warning
from refusals.results import Exchange
from refusals.verify import arguments, guards, landed, locks
from refusals.verify.expectations import check_expectation
from refusals.verify.reasons import judge_reason
from refusals.verify.replies import apply_refused_if, as_documented
from refusals.verify.session import Session
from refusals.verify.steps import prepare_step, require_not_broken, run_setup, send_successfully, showing_exchange

_SuccessPhase = Literal["after", "calls"]


class ExampleRun:
    """One example on one session. It stops at the first check that fails.

    Afterwards `checked` names the checks that passed, `exchanges` holds the replies, and `warnings` what is doubtful.
    None of these is redacted yet.
    """

    def __init__(self, session: Session, entry: Entry, example: Example) -> None:
        self.session = session
        self.checked: list[str] = []
        self.exchanges: list[Exchange] = []
        self.warnings: list[Finding] = []
        self._example = example
        self._config = session.config
        # None for a topic's example, which has `calls` and no `before`.
        self._refusal = entry if isinstance(entry, Refusal) else None
        # The wrong call as it was sent.
        self._before: Step | None = None

    def run(self) -> None:
        """Send every step and make every check. Raises `Problem`."""
        run_setup(self.session, self._example.setup)
        if self._refusal and self._example.before:
            self._run_before(self._refusal, self._example.before)
        self._run_right_calls("after", self._example.after)
        self._run_right_calls("calls", self._example.calls)

    def _run_before(self, entry: Refusal, written: Step) -> None:
        # This writes the step's files ahead of the first readback, which would otherwise blame the tool for them.
        step = prepare_step(self.session, written)
        self._before = _as_tool_call(step)
        self._warn_if_unlisted(step)
        readback = self._example.readback
        if readback is None and entry.nothing_landed:
            readback = self._config.readback

        reply, state_before = self._send_before(step, readback if entry.nothing_landed else None)
        self.exchanges.append(Exchange("before", 0, reply))
        with showing_exchange(step, reply):
            _require_refused(step, reply)
            self.checked.append("refused")
            judge_reason(self.session.catalog, entry, self._example, self._config, reply, self.checked)
            self.session.save(step, reply)
        if readback:
            self._run_readback(entry, readback, state_before)
        with showing_exchange(step, reply):
            self._check_expect(step, reply)
            self._check_every_refusal(step, reply)

    def _send_before(self, step: Step, readback: Step | None) -> tuple[Reply, Reply | None]:
        """Return the last reply to `before`, and what `readback` answered just ahead of the first refusal."""
        state_before = None
        is_refused = False
        for _ in range(step.repeat):
            # Sends that succeed on the way to a rate limit may change things. Refused ones may not.
            if readback and not is_refused:
                state_before = send_successfully(self.session, prepare_step(self.session, readback), "readback")
            reply = self._send(step, "before")
            is_refused = reply.outcome == "refused"
        return reply, state_before

    def _run_readback(self, entry: Refusal, written: Step, state_before: Reply | None) -> None:
        step = prepare_step(self.session, written)
        state_after = send_successfully(self.session, step, "readback")
        self.exchanges.append(Exchange("readback", 0, state_after))
        with showing_exchange(step, state_after):
            if state_before:
                landed.check_nothing_landed(entry, state_before, state_after)
            else:
                landed.check_something_landed(entry, step, state_after)
            if entry.landed:
                self.checked.append("landed")
            self._check_expect(step, state_after)
            self.session.save(step, state_after)

    def _run_right_calls(self, phase: _SuccessPhase, steps: tuple[Step, ...]) -> None:
        if not steps:
            return
        for index, written in enumerate(steps):
            step = prepare_step(self.session, written)
            if step.kind is not None:
                self._run_right_call(phase, index, step)
        self.checked.append(phase)
        if self._refusal and self._refusal.locks and all(locks.can_judge(self._refusal.locks, step) for step in steps):
            self.checked.append("locks")

    def _run_right_call(self, phase: _SuccessPhase, index: int, step: Step) -> None:
        call = _as_tool_call(step)
        # Asked first, because the call may change the list.
        listed_tools = self._listed_tools(step) if call.tool is not None else None
        for _ in range(step.repeat):
            reply = self._send(step, phase)
            if reply.outcome != "ok":
                break
        self.exchanges.append(Exchange(phase, index, reply))
        with showing_exchange(step, reply):
            _require_success(step, reply, phase)
            self._check_expect(step, reply)
            self._check_guards(call)
            if self._refusal:
                locks.check_locks(self._refusal.locks, call)
            if listed_tools is not None:
                arguments.check_declared(call, listed_tools)
                self.checked.append("arguments")
            self.session.save(step, reply)

    def _send(self, step: Step, phase: str) -> Reply:
        """Send a step of `before`, `after` or `calls` once, and read its outcome as this entry does."""
        reply = self.session.send(step)
        if self._refusal:
            reply = as_documented(reply, self._refusal)
        require_not_broken(step, reply, phase)
        return apply_refused_if(reply, self._example, self._config)

    def _check_expect(self, step: Step, reply: Reply) -> None:
        if step.expect:
            check_expectation(step.expect, reply)
            self.checked.append("expect")

    def _check_every_refusal(self, step: Step, reply: Reply) -> None:
        written = self._config.every_refusal
        if written:
            expect = self.session.scope.fill_expect(written, written.where)
            check_expectation(expect, reply, where=step.where, name="the executor's `every_refusal`")

    def _check_guards(self, call: Step) -> None:
        if not self._before or not self._config.guards or not same_operation(self._before, call):
            return
        executor_headers = self.session.own_keys.get("headers") or {}
        if guards.check_guards(self._config.guards, self._before, call, executor_headers):
            self.checked.append("guards")

    def _warn_if_unlisted(self, step: Step) -> None:
        if step.tool is None:
            return
        listed_tools = self._listed_tools(step)
        if listed_tools is not None and step.tool not in listed_tools:
            message = f'`before` calls "{step.tool}", which the server does not list'
            fix = suggest_choice(step.tool, listed_tools, "tools")
            self.warnings.append(warning("unlisted_tool", step.where.at("tool"), message, fix))

    def _listed_tools(self, step: Step) -> dict[str, Any] | None:
        """Return each tool's name and input schema, or None if the executor lists none. A failure is `step`'s."""
        assert self.session.tool
        tools = self.session.tool.tools()
        if isinstance(tools, Reply):
            require_not_broken(step, tools, "the list of tools")
            return None
        return tools


def _require_refused(step: Step, reply: Reply) -> None:
    if reply.outcome != "refused":
        fix = "change it so that the tool refuses it. If the tool reports errors in a success, set `refused_if`."
        raise Problem(error("before_succeeded", step.where, "`before` is not refused", fix))


def _require_success(step: Step, reply: Reply, phase: str) -> None:
    if reply.outcome != "ok":
        fix = "correct the call, or add the steps that it needs first."
        raise Problem(error("after_refused", step.where, f"a step of `{phase}` is refused", fix))


def _as_tool_call(step: Step) -> Step:
    """`method: tools/call` is another way to write a `tool` step, and the same checks apply to it."""
    if step.method != "tools/call" or not isinstance(step.args, dict):
        return step
    return structs.replace(step, method=None, tool=str(step.args.get("name")), args=step.args.get("arguments") or {})
