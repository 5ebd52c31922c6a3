"""Runs one example in the order that an agent would: setup, before, readback, after."""

import contextlib
import time
from typing import Any, Literal

from msgspec import structs

from refusals.catalog import variables
from refusals.catalog.executor_config import LAST_REVISION_WITH_SESSIONS
from refusals.catalog.model import Entry, Example, Refusal
from refusals.catalog.operations import as_tool_call, only_reads, same_operation, seems_same_operation
from refusals.judge import advice, guards, landed, reasons, right_calls
from refusals.judge.claims import Moment, Verdicts
from refusals.judge.evidence import Evidence, Readback, Sent
from refusals.judge.expectations import check_expectation
from refusals.judge.outcomes import (
    accept_documented_error,
    accept_expected_status,
    apply_refused_if,
    refused_if_for,
    with_crash_as_broken,
)
from refusals.judge.varying import differences, reply_data, unexplained
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Finding, Problem, error, suggest_choice, warning
from refusals.model.results import Exchange
from refusals.run.session import Session
from refusals.run.steps import (
    prepare_step,
    require_not_broken,
    run_example_setup,
    send_successfully,
    showing_exchange,
)

_SuccessPhase = Literal["after", "calls"]
# Long enough for a clock that shows whole seconds to move on.
_TICK_SECONDS = 1.0
_NOT_REFUSED_FIX = "change it so that the tool refuses it. If the tool reports errors in a success, set `refused_if`."


class ExampleRun:
    """One example on one session. It stops at the first check that fails.

    Afterwards `verdicts` has the state of each claim, `exchanges` the replies, and `warnings` what is doubtful. None of
    these is redacted yet. `is_read_only` says that the server declares the tool of `before` to change nothing.
    """

    def __init__(self, session: Session, entry: Entry, example: Example) -> None:
        entry = entry.for_example(example)
        self.session = session
        self.verdicts = Verdicts(entry)
        self.exchanges: list[Exchange] = []
        self.warnings: list[Finding] = []
        self.is_read_only = False
        self._example = example
        self._config = session.config
        # None for a topic's example, which has `calls` and no `before`.
        self._refusal = entry if isinstance(entry, Refusal) else None
        self._evidence: Evidence | None = None
        # What the readback answers before the right call, and when it was asked, if it has shown no change so far.
        self._unchanged_state: tuple[Reply, float] | None = None
        # A server's list may change during the run, so this is every tool that it has listed so far.
        self._ever_listed: set[str] | None = None

    def run(self) -> None:
        """Send every step and make every check. Raises `Problem`."""
        setup = run_example_setup(self.session, self._example)
        for step, reply in setup:
            self._warn_if_it_looks_like_an_error(step, reply)
        if self._refusal and self._example.before:
            self._evidence = self._run_before(self._refusal, self._example.before)
            self._run_after(self._evidence)
            reasons.require_known_route(self._evidence, [*setup, *self._evidence.after])
        self._run_right_calls("calls", self._example.calls)

    def _run_before(self, entry: Refusal, written: Step) -> Evidence:
        # This writes the step's files ahead of the first readback, which would otherwise blame the tool for them.
        step = prepare_step(self.session, written)
        self._warn_if_unlisted(as_tool_call(step))
        readback = self._example.readback
        if readback is None and entry.nothing_landed:
            readback = self._config.readback

        reply, baseline = self._send_wrong_call(entry, step, readback)
        self.exchanges.append(Exchange("before", 0, reply))
        evidence = Evidence(
            catalog=self.session.catalog,
            entry=entry,
            example=self._example,
            config=self._config,
            before=Sent(step, reply),
        )
        with showing_exchange(step, reply):
            if reply.outcome != "refused":
                raise Problem(error("before_succeeded", step.where, "`before` is not refused", _NOT_REFUSED_FIX))
            self.verdicts.passed("refused")
            reasons.require_consistent_transport(entry, reply)
            self.verdicts.judge(Moment.BEFORE, evidence)
            reasons.require_stated_reason(evidence)
            if advice.check_advice(evidence):
                self.verdicts.passed("advice")
            self.session.save(step, reply)
        self._warn_if_clients_lose_it(step, reply)
        if readback:
            self._run_readback(evidence, readback, baseline)
        with showing_exchange(step, reply):
            self._check_expect(step, reply)
            self._check_every_refusal(step, reply)
        return evidence

    def _send_wrong_call(self, entry: Refusal, step: Step, readback: Step | None) -> tuple[Reply, Reply | None]:
        """Send `before`. Return its last reply, and the baseline: what `readback` answered just before the refusal."""
        baseline = None
        is_refused = False

        def send_once(step: Step) -> Reply:
            nonlocal baseline, is_refused
            # With `repeat` or `until`, early sends may succeed and change the state. So it is read again after each.
            if readback and entry.landed and not is_refused:
                baseline = self._read_baseline(entry, step, readback)
            reply = self.session.send(structs.replace(step, until=None))
            is_refused = self._read_outcome(step, reply, "before").outcome == "refused"
            return reply

        for _ in range(step.repeat):
            reply = self._read_outcome(step, self.session.waiter().repeat_until(step, send_once), "before")
            require_not_broken(step, reply, "before")
        return reply, baseline

    def _read_baseline(self, entry: Refusal, before: Step, readback: Step) -> Reply | None:
        if entry.nothing_landed:
            return send_successfully(self.session, prepare_step(self.session, readback), "readback")
        needs_the_refusal = not before.save.keys().isdisjoint(variables.in_call(readback))
        replaces_a_file = any((self.session.folder / name).exists() for name in readback.files)
        if needs_the_refusal or replaces_a_file:
            return None
        # What landed does not exist yet, so this may well be refused. Its `expect` is judged later.
        return self.session.send(prepare_step(self.session, structs.replace(readback, expect=None)))

    def _run_readback(self, evidence: Evidence, written: Step, baseline: Reply | None) -> None:
        step = prepare_step(self.session, written)
        # The tool reads its clock before its reply arrives, so the time of arrival could be a second too late.
        asked_at = time.time()
        state_after = self._read_state_after(step, baseline if evidence.entry.nothing_landed else None)
        self.exchanges.append(Exchange("readback", 0, state_after))
        evidence.readback = Readback(step, baseline, state_after)
        if not evidence.entry.nothing_landed:
            landed.require_shown(evidence, evidence.readback)
        elif baseline and differences(baseline, state_after):
            # A request's id, or the time, differs in every answer.
            time.sleep(_TICK_SECONDS if landed.may_be_a_clock(baseline, state_after) else 0)
            landed.require_only_varying(evidence, evidence.readback, self._read_state_after(step, baseline))
        elif baseline and reply_data(baseline, headers=False) == reply_data(state_after, headers=False):
            # A number that is only named like elapsed time may be what landed. Then nothing is proven.
            self._unchanged_state = (state_after, asked_at)
        with showing_exchange(step, state_after):
            self._check_expect(step, state_after)
            self.session.save(step, state_after)

    def _read_state_after(self, step: Step, earlier: Reply | None) -> Reply:
        """Send the readback. If it was answered `earlier`, a refusal now is a changed state, which `landed` reports."""
        if earlier is None:
            return send_successfully(self.session, step, "readback")
        for _ in range(step.repeat):
            reply = accept_expected_status(self.session.send(step), step, may_be_refused=True)
            require_not_broken(step, reply, "readback")
        return reply

    def _run_after(self, evidence: Evidence) -> None:
        entry = evidence.entry
        if entry.locks or entry.unlocks:
            # The refusal itself may have changed the list.
            self._listed_tools(evidence.before.step)
        evidence.after = self._run_right_calls("after", self._example.after)
        evidence.listed_tools = self._ever_listed
        self.warnings += right_calls.check_locks(evidence)
        if evidence.readback and evidence.after:
            evidence.readback = evidence.readback._replace(sees_the_operation=self._readback_has_changed())
        self.verdicts.judge(Moment.END, evidence)
        if entry.nothing_landed and evidence.before.step.tool:
            assert self.session.safe_executor
            self.is_read_only = evidence.before.step.tool in self.session.safe_executor.read_only_tools()

    def _readback_has_changed(self) -> bool:
        """Tell whether the readback, which the refusal left alone, answers differently after the right call."""
        if self._unchanged_state is None:
            return False
        earlier, asked_at = self._unchanged_state
        latest = self._read_quietly()
        changed = differences(earlier, latest) if latest else set()
        if latest and changed and int(time.time()) != int(asked_at) and landed.may_be_a_clock(earlier, latest):
            time.sleep(_TICK_SECONDS)
            further = self._read_quietly()
            return further is not None and bool(unexplained(changed, differences(latest, further)))
        return bool(changed)

    def _read_quietly(self) -> Reply | None:
        """Send the readback as a control, which cannot fail the example. Return None unless it succeeds."""
        assert self._evidence
        assert self._evidence.readback
        step = structs.replace(self._evidence.readback.step, until=None)
        with contextlib.suppress(Problem):
            reply = accept_expected_status(self.session.send(step), step, may_be_refused=True)
            if reply.outcome != "broken":
                # A refusal, such as that of a rate limit, says nothing of the state.
                return reply if reply.outcome == "ok" else None
        self.session.is_reusable = False
        return None

    def _run_right_calls(self, phase: _SuccessPhase, steps: tuple[Step, ...]) -> list[Sent]:
        sent = []
        for index, written in enumerate(steps):
            step = prepare_step(self.session, written)
            if self._unchanged_state and (step.files or index == self._right_call_after_preparation()):
                # A readback that sees our files, or what the first steps prepare, may still be blind to the right call.
                asked_at = time.time()
                state = self._read_quietly()
                self._unchanged_state = (state, asked_at) if state else None
            if step.kind is not None:
                sent.append(Sent(step, self._run_right_call(phase, index, step)))
        if steps:
            self.verdicts.passed(phase)
        return sent

    def _right_call_after_preparation(self) -> int | None:
        """Return the index of the right call in `after`, if an earlier step may have changed the state."""
        assert self._example.before
        before = as_tool_call(self._example.before)
        steps = [as_tool_call(step) for step in self._example.after]
        writing = [index for index, step in enumerate(steps) if not only_reads(step)]
        repeating = [index for index, step in enumerate(steps) if same_operation(before, step)]
        right_call = min(repeating, default=max(writing, default=0))
        return right_call if writing and writing[0] < right_call else None

    def _run_right_call(self, phase: _SuccessPhase, index: int, step: Step) -> Reply:
        normalized = as_tool_call(step)
        # Asked first, because the call may change the list.
        listed_tools = self._listed_tools(step) if normalized.tool is not None else None
        for _ in range(step.repeat):
            reply = self._read_outcome(step, self.session.send(step), phase)
            require_not_broken(step, reply, phase)
            if reply.outcome != "ok":
                break
        self.exchanges.append(Exchange(phase, index, reply))
        with showing_exchange(step, reply):
            if reply.outcome != "ok":
                fix = "correct the call, or add the steps that it needs first."
                follows_a_call = index > 0 or self._example.setup or self._example.given or self._config.setup
                if follows_a_call and self._config.speaks_mcp and self._config.mcp_revision is None:
                    fix += f" If the server keeps state in a session, set `protocol: {LAST_REVISION_WITH_SESSIONS}`."
                raise Problem(error("after_refused", step.where, f"a step of `{phase}` is refused", fix))
            if self._evidence:
                right_calls.require_other_than_refusal(self._evidence, step, reply)
            self._check_expect(step, reply)
            self._check_guards(normalized)
            if listed_tools is not None:
                right_calls.check_declared(normalized, listed_tools)
                self.verdicts.passed("arguments")
            self.session.save(step, reply)
        self._warn_if_it_looks_like_an_error(step, reply)
        return reply

    def _read_outcome(self, step: Step, reply: Reply, phase: str) -> Reply:
        """Return a reply to `before`, `after` or `calls` with the outcome that it has for this entry."""
        if phase != "before":
            reply = accept_expected_status(reply, step, may_be_refused=False)
        if reply.outcome == "ok":
            # An error inside a success may be a crash too.
            conditions = refused_if_for(step, phase, self._example, self._config)
            reply = with_crash_as_broken(apply_refused_if(reply, *conditions))
        if self._refusal:
            reply = accept_documented_error(reply, self._refusal)
        return reply

    def _check_expect(self, step: Step, reply: Reply) -> None:
        if step.expect:
            check_expectation(step.expect, reply)
            self.verdicts.passed("expect")

    def _check_every_refusal(self, step: Step, reply: Reply) -> None:
        written = self._config.every_refusal
        if written:
            expect = self.session.scope.fill_expect(written, written.where)
            check_expectation(expect, reply, where=step.where, name="the executor's `every_refusal`")

    def _check_guards(self, call: Step) -> None:
        if self._evidence is None or not self._config.guards:
            return
        before = as_tool_call(self._evidence.before.step)
        own_keys = self.session.own_keys
        sent = guards.guards_sent(self._config.guards, before, own_keys)
        if sent and same_operation(before, call):
            guards.check_guards(sent, before, call, own_keys)
            self.verdicts.passed("guards")
        elif sent and seems_same_operation(before, call):
            try:
                guards.check_guards(sent, before, call, own_keys)
            except Problem as problem:
                # Whether this is the same command is a guess.
                self.warnings += [structs.replace(finding, severity="warning") for finding in problem.findings]

    def _warn_if_it_looks_like_an_error(self, step: Step, reply: Reply) -> None:
        finding = right_calls.warning_for(step, reply)
        if finding:
            self.warnings.append(finding)

    def _warn_if_unlisted(self, step: Step) -> None:
        if step.tool is None:
            return
        listed_tools = self._listed_tools(step)
        if listed_tools is not None and step.tool not in listed_tools and not self._another_role_lists(step):
            message = f'`before` calls "{step.tool}", which the server does not list'
            fix = suggest_choice(step.tool, listed_tools, "tools")
            self.warnings.append(warning("unlisted_tool", step.where.at("tool"), message, fix))

    def _warn_if_clients_lose_it(self, step: Step, reply: Reply) -> None:
        if reply.breaks_output_schema:
            message = "the refusal's structured content breaks the tool's output schema, so some clients hide it"
            fix = "send this refusal without structuredContent. Put its data in the text, or in `_meta`."
            details = (("schema", reply.breaks_output_schema),)
            self.warnings.append(warning("breaks_output_schema", step.where, message, fix, details))

    def _another_role_lists(self, step: Step) -> bool:
        """A server may hide a tool from the role that it refuses. The name is right if the fix's role is shown it."""
        roles = dict.fromkeys([None, *(after.role for after in self._example.after)])
        for role in roles:
            if role != step.role and step.tool in (self._listed_tools(structs.replace(step, role=role)) or {}):
                return True
        return False

    def _listed_tools(self, step: Step) -> dict[str, Any] | None:
        """Return each tool's name and input schema as the step's role sees them, or None if the executor lists none.

        If the listing fails, that is reported at `step`.
        """
        assert self.session.safe_executor
        tools = self.session.safe_executor.tools(step.role)
        if isinstance(tools, Reply):
            # A broken reply comes in place of the list.
            require_not_broken(step, tools, "tools/list")
            return None
        if tools is not None:
            self._ever_listed = tools.keys() | (self._ever_listed or set())
        return tools
