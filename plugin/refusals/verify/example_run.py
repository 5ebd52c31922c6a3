"""Plays steps in the order that an agent would live them, and stops at the first rule that is broken."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import structs

from refusals.calls import Expect, Reply, Step, describe_call
from refusals.catalog.model import Entry, Example, Refusal
from refusals.catalog.operations import same_operation
from refusals.diagnostics import Finding, Location, Problem, choose, error, warning
from refusals.results import Exchange
from refusals.verify import guards, locks
from refusals.verify.arguments import undeclared
from refusals.verify.expectations import beside, same_answer, unmet
from refusals.verify.reasons import judge_reason
from refusals.verify.replies import describe_reply, evaluate
from refusals.verify.session import Session

_BROKEN_FIX = "a crash, a timeout or a lost connection is not a refusal: mend the call or the tool."


@contextlib.contextmanager
def _showing(step: Step, reply: Reply) -> Iterator[None]:
    """Adds the call and the reply to any finding raised inside."""
    try:
        yield
    except Problem as problem:
        context = (
            ("call", describe_call(step)),
            *((("reply", text),) if (text := describe_reply(reply)) or not reply.reason else ()),
        )
        raise Problem(
            *(structs.replace(found, details=context + found.details) for found in problem.findings)
        ) from None


def _not_broken(step: Step, reply: Reply, phase: str) -> None:
    if reply.outcome != "broken":
        return
    fix = _BROKEN_FIX
    if reply.channel == "protocol":
        fix = "make the server answer with isError. If it is meant to be a JSON-RPC error, set `channel: protocol`."
    elif reply.channel == "http" and (reply.status or 0) >= 500:
        fix = f"mend the server. If it refuses this way on purpose, set `status: {reply.status}`."
    elif reply.channel == "http":
        fix = "send the request to the address that it redirects to."
    elif "was not found" in (reply.reason or ""):
        fix = (
            "install it, or give its path from ${catalog}: commands run in the example's empty folder. No shell runs "
            "them, so for `cd` and `NAME=value` use the executor's `cwd` and `env`."
        )
    elif "has no tool" in (reply.reason or ""):
        fix = "name an attribute of the executor's `target`."
    elif "timed out" in (reply.reason or ""):
        fix = "mend the tool, or raise the executor's `timeout`."
    elif "it raised" in (reply.reason or "") or "`refuses_with`" in (reply.reason or ""):
        fix = "mend the call or the tool. If this is how the tool refuses, add it to the executor's `refuses_with`."
    with _showing(step, reply):
        raise Problem(
            error("call_broken", step.where, f"`{phase}` is broken: {reply.reason or 'no reason given'}", fix)
        )


def _met(expect: Expect | None, reply: Reply, where: Location | None = None, what: str = "`expect`") -> None:
    for key, wrong, details in unmet(expect, reply) if expect else ():
        assert expect
        fix = "correct the call, the tool or the expectation."
        raise Problem(
            error("expect_failed", where or expect.where.at(key), f"{what} does not hold: {wrong}", fix, details)
        )


def _ok(step: Step, reply: Reply, phase: str) -> None:
    _not_broken(step, reply, phase)
    if reply.outcome != "ok":
        with _showing(step, reply):
            fix = f"every `{phase}` step must succeed: correct it, or add what it needs before it."
            raise Problem(error("setup_failed", step.where, f"a `{phase}` step is refused", fix))


def _as_tool(step: Step) -> Step:
    """`method: tools/call` is a tool's call in other words, and the same rules hold for it."""
    if step.method != "tools/call" or not isinstance(step.args, dict):
        return step
    return structs.replace(step, method=None, tool=str(step.args.get("name")), args=step.args.get("arguments") or {})


def run_setup(session: Session, steps: Iterable[Step], phase: str = "setup") -> None:
    """Plays `setup` or `reset` steps. Raises `Problem`."""
    for written in steps:
        session.write(written.files, written.where)
        if written.kind:
            step = session.resolve(written)
            for _ in range(step.repeat):
                _ok(step, reply := session.send(step), phase)
            with _showing(step, reply):
                _met(step.expect, reply)
                session.save(step, reply)


class ExampleRun:
    """One example on a session that is already set up. What it has seen is not yet redacted."""

    def __init__(self, session: Session, entry: Entry, example: Example) -> None:
        self.session, self.entry, self.example, self.config = session, entry, example, session.config
        self.refusal = entry if isinstance(entry, Refusal) else None
        self.checked: list[str] = []
        self.exchanges: list[Exchange] = []
        self.warnings: list[Finding] = []
        self.before: Step | None = None

    def run(self) -> None:
        """Raises `Problem`."""
        run_setup(self.session, self.example.setup)
        if self.refusal and self.example.before:
            self._refuse(self.refusal, self.example.before)
        self._succeed("after", self.example.after)
        self._succeed("calls", self.example.calls)

    def send(self, step: Step, phase: str) -> Reply:
        """Sends a resolved step, and reads the outcome as this entry does. Raises `Problem` if it is broken."""
        reply, entry = self.session.send(step), self.refusal
        if reply.outcome == "broken" and entry:
            documented = reply.channel == "http" and reply.status == entry.status and (reply.status or 0) >= 500
            if documented or reply.channel == entry.channel == "protocol":
                reply = structs.replace(reply, outcome="refused", reason=None)
        _not_broken(step, reply, phase)
        condition = self.example.refused_if or self.config.refused_if
        if reply.outcome == "ok" and condition and evaluate(condition, reply):
            return structs.replace(reply, outcome="refused")
        return reply

    def _refuse(self, entry: Refusal, written: Step) -> None:
        readback = self.example.readback or (self.config.readback if entry.nothing_landed else None)
        # Written first, so that the readback does not take our files for the tool's doing.
        self.session.write(written.files, written.where)
        step = self.session.resolve(written)
        self.before = _as_tool(step)
        if step.tool is not None and (tools := self._tools(step)) is not None and step.tool not in tools:
            message = f'`before` calls "{step.tool}", which the server does not list'
            self.warnings.append(
                warning("unlisted_tool", step.where.at("tool"), message, choose(step.tool, tools, "tools"))
            )
        baseline, refused = None, False
        for _ in range(step.repeat):
            # Sends that succeed on the way to a rate limit may change things. Refused ones may not.
            if readback and entry.nothing_landed and not refused:
                baseline = self._read_back(readback)[1]
            reply = self.send(step, "before")
            refused = reply.outcome == "refused"
        self.exchanges.append(Exchange("before", 0, reply))
        with _showing(step, reply):
            if not refused:
                fix = (
                    "change it so that the tool refuses it. If the tool reports errors in a success, set `refused_if`."
                )
                raise Problem(error("before_succeeded", step.where, "`before` is not refused", fix))
            self.checked.append("refused")
            judge_reason(self.session.catalog, entry, self.example, self.config, reply, self.checked)
            self.session.save(step, reply)
        if readback:
            self._landed(entry, readback, baseline)
        with _showing(step, reply):
            self._expected(step.expect, reply)
            if every := self.config.every_refusal:
                every = self.session.resolve(Step(expect=every, where=every.where)).expect
                _met(every, reply, step.where, "the executor's `every_refusal`")

    def _read_back(self, written: Step) -> tuple[Step, Reply]:
        self.session.write(written.files, written.where)
        step = self.session.resolve(written)
        for _ in range(step.repeat):
            _ok(step, reply := self.session.send(step), "readback")
        return step, reply

    def _landed(self, entry: Refusal, written: Step, baseline: Reply | None) -> None:
        step, reply = self._read_back(written)
        self.exchanges.append(Exchange("readback", 0, reply))
        where = entry.where.at("landed") if entry.landed else step.where
        with _showing(step, reply):
            if baseline and not same_answer(baseline, reply):
                message = "the entry says that nothing landed, and the refused call changed what `readback` answers"
                fix = "say in `landed` what was applied, and give `readback` an `expect` that shows it."
                raise Problem(
                    error("landed_untrue", where, message, fix, beside(describe_reply(baseline), describe_reply(reply)))
                )
            if not baseline and not step.expect:
                fix = "add an `expect` that shows what landed, or state `landed: nothing`."
                raise Problem(
                    error("landed_untrue", step.where, "this `readback` has no `expect`, so it shows nothing", fix)
                )
            for _, wrong, details in unmet(step.expect, reply) if step.expect and not baseline else ():
                message, fix = f"`readback` does not show what `landed` says: {wrong}", "state what was really applied."
                raise Problem(error("landed_untrue", where, message, fix, details))
            if entry.landed:
                self.checked.append("landed")
            self._expected(step.expect, reply)
            self.session.save(step, reply)

    def _succeed(self, phase: Literal["after", "calls"], steps: tuple[Step, ...]) -> None:
        for index, written in enumerate(steps):
            self.session.write(written.files, written.where)
            if not written.kind:
                continue
            step = self.session.resolve(written)
            judged = _as_tool(step)
            tools = None if judged.tool is None else self._tools(step)
            for _ in range(step.repeat):
                if (reply := self.send(step, phase)).outcome != "ok":
                    break
            self.exchanges.append(Exchange(phase, index, reply))
            with _showing(step, reply):
                if reply.outcome != "ok":
                    fix = "correct the call, or add the steps that it needs first."
                    raise Problem(error("after_refused", step.where, f"a step of `{phase}` is refused", fix))
                self._expected(step.expect, reply)
                self._allowed(judged)
                if tools is not None:
                    self._declared(judged, tools)
                self.session.save(step, reply)
        if steps:
            self.checked.append(phase)
            if self.refusal and self.refusal.locks and all(locks.can_judge(self.refusal.locks, step) for step in steps):
                self.checked.append("locks")

    def _expected(self, expect: Expect | None, reply: Reply) -> None:
        if expect:
            _met(expect, reply)
            self.checked.append("expect")

    def _allowed(self, step: Step) -> None:
        if self.before and self.config.guards and same_operation(self.before, step):
            standing = self.session.own.get("headers") or {}
            for guard, dropped in guards.dropped_guards(self.config.guards, self.before, step, standing).items():
                if dropped:
                    message = f'the fix repeats `before` without its guard "{guard}"'
                    fix = "send the guard again with its current value: an agent will copy this call."
                    raise Problem(
                        error("guard_dropped", step.where, message, fix, (("before", describe_call(self.before)),))
                    )
                self.checked.append("guards")
        if self.refusal and (lock := locks.locked(self.refusal.locks, step)):
            fix = "use a tool that the refusal leaves open, or correct `locks`."
            raise Problem(error("locked_tool", step.where, f'the fix calls "{lock}", which this refusal locks', fix))

    def _tools(self, step: Step) -> dict[str, Any] | None:
        assert self.session.tool
        tools = self.session.tool.tools()
        if isinstance(tools, Reply):
            _not_broken(step, tools, "the list of tools")
            return None
        return tools

    def _declared(self, step: Step, tools: dict[str, Any]) -> None:
        assert step.tool is not None
        if step.tool not in tools:
            message = f'the server does not list the tool "{step.tool}"'
            raise Problem(
                error("undeclared_argument", step.where.at("tool"), message, choose(step.tool, tools, "tools"))
            )
        for path, legal in undeclared(step.args, tools[step.tool]):
            name = path.rpartition(".")[2]
            message = f'{step.tool} does not declare the argument "{path}", so the server may have ignored it'
            where = step.where.at("args").find(name)
            raise Problem(error("undeclared_argument", where, message, choose(name, legal, "declared names")))
        self.checked.append("arguments")
