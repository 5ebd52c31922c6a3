"""Checks that an executor behaves as `refusals` needs it to. Call `check_executor` from a test."""

import contextlib
import json
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil
from msgspec import structs

from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel
from refusals.judge.replies import describe_reply
from refusals.judge.varying import differences
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import Problem
from refusals.run.pool import SessionPool
from refusals.run.session import Session

__all__ = ["check_executor"]

# A step as a catalog's file would have it.
_WrittenStep = Mapping[str, Any] | str

_EXECUTOR_NAME = "tested"
_EXPECTED_OUTCOMES = {"ok": "ok", "refused": "refused", "broken": "broken", "hangs": "broken"}
# The steps of each line are sent in a sandbox of their own.
_SCENARIOS = (
    ("ok",),
    # A refusal must leave the tool usable.
    ("refused", "ok"),
    ("broken",),
    ("hangs",),
    # A crash or a hang must not affect a later sandbox.
    ("ok",),
)


def check_executor(
    config: Mapping[str, Any],
    *,
    ok: _WrittenStep,
    refused: _WrittenStep,
    broken: _WrittenStep | None = None,
    hangs: _WrittenStep | None = None,
    write: _WrittenStep | None = None,
    read: _WrittenStep | None = None,
    folder: str | os.PathLike[str] = ".",
) -> None:
    """Send steps through an executor, and raise `AssertionError` with every rule that it breaks.

    Args:
        config: The executor, as catalog.yml would have it.
        ok: A step that succeeds.
        refused: A step that the tool refuses.
        broken: A step that crashes the tool.
        hangs: A step that takes longer than `timeout`.
        write: A step that changes what `read` answers. The two check that sandboxes share no state.
        read: A step that shows what `write` changed.
        folder: The folder to use as the catalog's folder.
    """
    if (write is None) != (read is None):
        raise TypeError("pass both `write` and `read`, or neither")
    all_steps = {"ok": ok, "refused": refused, "broken": broken, "hangs": hangs, "write": write, "read": read}
    written_steps = {name: step for name, step in all_steps.items() if step is not None}
    processes_before = _child_processes()
    threads_before = set(threading.enumerate())
    try:
        violations = _check_replies(config, written_steps, Path(folder).absolute())
    except Problem as problem:
        raise AssertionError(f"the executor cannot be used:\n{problem}") from None
    violations += _leaked_processes(processes_before)
    violations += _leaked_threads(threads_before)
    if violations:
        lines = [f"- {violation}" for violation in violations]
        raise AssertionError("the executor does not conform:\n" + "\n".join(lines))


def _check_replies(config: Mapping[str, Any], written_steps: dict[str, _WrittenStep], folder: Path) -> list[str]:
    """Return what is wrong with the executor's replies. Raises `Problem` if it cannot be used at all."""
    catalog = _load_temporary_catalog(config, list(written_steps.values()))
    calls = catalog.entries["topic.kit"].examples[0].calls
    steps = dict(zip(written_steps, calls, strict=True))
    with SessionPool(structs.replace(catalog, folder=folder)) as pool:
        violations = list(_check_outcomes(pool, steps))
        if written_steps.get("write"):
            violations += _check_isolation(pool, steps["write"], steps["read"])
    return violations


def _load_temporary_catalog(config: Mapping[str, Any], steps: list[_WrittenStep]) -> CatalogModel:
    """Write the executor and its steps to files and load them, so that they get the same checks as a user's."""
    files = {
        "catalog.yml": {"executors": {_EXECUTOR_NAME: config}},
        "topics/kit.yml": {"title": "Kit", "calls": steps},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "topics").mkdir()
        for name, data in files.items():
            # JSON is valid YAML.
            Path(folder, name).write_text(json.dumps(data, indent=1, ensure_ascii=False), encoding="utf-8")
        catalog, findings = load_catalog(folder)
    if findings:
        raise Problem(*findings)
    return catalog


def _send(session: Session, step: Step) -> Reply:
    session.write(step.files, step.where)
    return session.send(session.resolve(step))


def _check_outcomes(pool: SessionPool, steps: dict[str, Step]) -> Iterator[str]:
    for scenario in _SCENARIOS:
        with pool.session(_EXECUTOR_NAME, {}) as session:
            for name in scenario:
                if name in steps:
                    yield from _check_outcome(name, _send(session, steps[name]))


def _check_outcome(step_name: str, reply: Reply) -> Iterator[str]:
    expected = _EXPECTED_OUTCOMES[step_name]
    if reply.outcome != expected:
        why = reply.reason or describe_reply(reply)
        yield f"`{step_name}` must be {expected}, and is {reply.outcome}: {why}"
    elif expected == "refused" and not reply.text.strip():
        yield "a refusal must have `text`, or no entry's words can be checked"
    elif expected == "broken" and not reply.reason:
        yield "a broken reply must have a `reason`"


def _check_isolation(pool: SessionPool, write: Step, read: Step) -> Iterator[str]:
    def read_state(session: Session) -> Reply:
        # Redaction hides the folder and the ports, which differ between sandboxes.
        return session.redactor.reply(_send(session, read))

    if pool.runs_serially(_EXECUTOR_NAME):
        yield "`write` and `read` test isolation, and this configuration shares its sandbox"
        return
    with pool.session(_EXECUTOR_NAME, {}) as first, pool.session(_EXECUTOR_NAME, {}) as second:
        initial_state = read_state(first)
        write_reply = _send(first, write)
        if write_reply.outcome != "ok" or not differences(initial_state, read_state(first)):
            yield "`write` must succeed, and change what `read` answers in the same sandbox"
        if differences(initial_state, read_state(second)):
            yield "a sandbox sees what was written in another that is open at the same time"
    with pool.session(_EXECUTOR_NAME, {}) as later:
        if differences(initial_state, read_state(later)):
            yield "a sandbox sees what was written in an earlier one"


def _child_processes() -> set[psutil.Process]:
    return set(psutil.Process().children(recursive=True))


def _leaked_processes(before: set[psutil.Process]) -> Iterator[str]:
    for process in _child_processes() - before:
        with contextlib.suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                yield f"the process {process.name()} outlived its sandbox: start it with `sandbox.spawn`"


def _leaked_threads(before: set[threading.Thread]) -> Iterator[str]:
    for thread in set(threading.enumerate()) - before:
        if not thread.daemon:
            yield f"the thread {thread.name} outlived its sandbox: stop it in `close`"
