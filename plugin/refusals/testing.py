"""A conformance kit for executors. Call `check_executor` from a test."""

import contextlib
import json
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil
from msgspec import structs

from refusals.calls import Reply, Step
from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel
from refusals.diagnostics import Problem
from refusals.verify.expectations import same_answer
from refusals.verify.pool import SessionPool
from refusals.verify.replies import describe_reply
from refusals.verify.session import Session

__all__ = ["check_executor"]

_Step = Mapping[str, Any] | str
_Send = Callable[[Session, str], Reply]
_NAME = "tested"


def check_executor(
    config: Mapping[str, Any],
    *,
    ok: _Step,
    refused: _Step,
    broken: _Step | None = None,
    hangs: _Step | None = None,
    write: _Step | None = None,
    read: _Step | None = None,
    folder: str | os.PathLike[str] = ".",
) -> None:
    """Raises `AssertionError` with every promise of the seam that the executor breaks.

    `config` is the executor as catalog.yml would have it, and `folder` stands in for the catalog's folder. The steps
    are one that succeeds, one that is refused, one that crashes the tool, one that outlasts `timeout`, and a pair in
    which `write` changes what `read` answers.
    """
    if (write is None) != (read is None):
        raise TypeError("pass both `write` and `read`, or neither")
    given = {"ok": ok, "refused": refused, "broken": broken, "hangs": hangs, "write": write, "read": read}
    written = {name: step for name, step in given.items() if step is not None}
    processes, threads = set(psutil.Process().children(recursive=True)), set(threading.enumerate())
    try:
        catalog, steps = _catalog(config, written, Path(folder).absolute())

        def send(session: Session, name: str) -> Reply:
            session.write(steps[name].files, steps[name].where)
            return session.send(session.resolve(steps[name]))

        with SessionPool(catalog) as pool:
            faults = [*_outcomes(pool, send, set(steps)), *(_isolation(pool, send) if write else ())]
    except Problem as problem:
        raise AssertionError(f"the executor cannot be used:\n{problem}") from None
    for process in set(psutil.Process().children(recursive=True)) - processes:
        with contextlib.suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                faults.append(f"the process {process.name()} outlived its sandbox: start it with `sandbox.spawn`")
    for thread in set(threading.enumerate()) - threads:
        if not thread.daemon:
            faults.append(f"the thread {thread.name} outlived its sandbox: stop it in `close`")
    if faults:
        raise AssertionError("the executor does not conform:\n" + "\n".join(f"- {fault}" for fault in faults))


def _catalog(config: Mapping[str, Any], steps: dict[str, _Step], folder: Path) -> tuple[CatalogModel, dict[str, Step]]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "topics").mkdir()
        files = {
            "catalog.yml": {"executors": {_NAME: config}},
            "topics/kit.yml": {"title": "Kit", "calls": [*steps.values()]},
        }
        for name, data in files.items():
            Path(scratch, name).write_text(json.dumps(data, indent=1, ensure_ascii=False), encoding="utf-8")
        catalog, findings = load_catalog(scratch)
    if findings:
        raise Problem(*findings)
    calls = catalog.entries["topic.kit"].examples[0].calls
    return structs.replace(catalog, folder=folder), dict(zip(steps, calls, strict=True))


def _outcomes(pool: SessionPool, send: _Send, given: set[str]) -> Iterator[str]:
    # The second `ok` shows that a refusal leaves the tool usable, and the last that a failure spoils no later sandbox.
    for names in (("ok",), ("refused", "ok"), ("broken",), ("hangs",), ("ok",)):
        with pool.session(_NAME, {}) as session:
            for name in (name for name in names if name in given):
                reply, expected = send(session, name), "broken" if name == "hangs" else name
                if reply.outcome != expected:
                    why = reply.reason or describe_reply(reply)
                    yield f"`{name}` must be {expected}, and is {reply.outcome}: {why}"
                elif name == "refused" and not reply.text.strip():
                    yield "a refusal must have `text`, or no entry's words can be checked"
                elif expected == "broken" and not reply.reason:
                    yield "a broken reply must have a `reason`"


def _isolation(pool: SessionPool, send: _Send) -> Iterator[str]:
    def read(session: Session) -> Reply:
        return session.redactor.reply(send(session, "read"))

    if pool.runs_serially(_NAME):
        yield "`write` and `read` test isolation, and this configuration shares its sandbox"
        return
    with pool.session(_NAME, {}) as first, pool.session(_NAME, {}) as second:
        fresh = read(first)
        if send(first, "write").outcome != "ok" or same_answer(fresh, read(first)):
            yield "`write` must succeed, and change what `read` answers in the same sandbox"
        if not same_answer(fresh, read(second)):
            yield "a sandbox sees what was written in another that is open beside it"
    with pool.session(_NAME, {}) as later:
        if not same_answer(fresh, read(later)):
            yield "a sandbox sees what was written in an earlier one"
