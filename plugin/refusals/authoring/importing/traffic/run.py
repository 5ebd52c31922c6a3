"""Imports a HAR file: reads it, and makes an entry for each refusal in it that the catalog lacks."""

import contextlib
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, structs

from refusals.authoring.drafts.draft import Draft
from refusals.authoring.drafts.entry_text import entry_yaml
from refusals.authoring.drafts.matching import find_matching_entry, find_unfinished
from refusals.authoring.drafts.naming import TakenNames
from refusals.authoring.drafts.observation import ObservedRefusal, observe_refusal
from refusals.authoring.drafts.pairs import EntryName, ObservedPair, draft_from_pair
from refusals.authoring.drafts.reason_keys import reason_keys, suggested_name
from refusals.authoring.importing.traffic.credentials import Logins, Secrets
from refusals.authoring.importing.traffic.examples import ExampleWriter, Traffic
from refusals.authoring.importing.traffic.pairing import Pair, Pairing, codes_in, group_refused
from refusals.authoring.importing.traffic.recorded_calls import (
    ApiTraffic,
    RecordedCall,
    api_traffic,
    choose_executor,
    recorded_calls,
)
from refusals.authoring.importing.traffic.replay import (
    NOT_DISPOSABLE,
    Failures,
    Replay,
    related_writes,
    take_replies_from_replay,
)
from refusals.authoring.importing.traffic.saved_values import Sources
from refusals.authoring.importing.traffic.steps import has_usable_body
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Refusal, Topic
from refusals.catalog.user_files import shown_path
from refusals.formats import har
from refusals.formats.documents import scalar_text
from refusals.model.diagnostics import Finding, Location, Problem, error, warning
from refusals.redaction import Redactor
from refusals.run.cases import Case
from refusals.run.own_servers import on_own_servers, require_own_server
from refusals.run.pool import SessionPool
from refusals.run.process_state import open_pool
from refusals.run.verification import learn_secrets, revealing_cases

# With no executor, replies are read as one with no further keys would read them.
_NO_EXECUTOR = ExecutorConfig(uses="http")
_START_A_COPY = "add an `http` executor that starts a copy of the server, with `start` and ${port}, or with `app`."


class TrafficImport(Struct, kw_only=True):
    """What an import did. `requests` counts those that went to `origin`, and the next three count distinct refusals.

    `left_out` has the requests that were not replayed, because `executor` is not `disposable`.
    """

    executor: str
    origin: str
    requests: int
    other_origins: dict[str, int]
    verified: int = 0
    drafted: int = 0
    already_present: int = 0
    left_out: set[RecordedCall] = set()
    warnings: list[Finding] = []


def import_traffic(
    catalog: CatalogModel, path: Path, redactor: Redactor, keep: Callable[[Draft], None]
) -> TrafficImport:
    """Make the entries, and give each to `keep` as soon as it is ready. Raises `Problem`.

    The catalog must have passed `load_checked`.
    """
    config = choose_executor(catalog) or _NO_EXECUTOR
    warnings: list[Finding] = []
    api = api_traffic(har.read(path, warnings), config)
    calls = recorded_calls(api.entries, config)
    if not any(call.is_refused for call in calls):
        raise Problem(_nothing_refused(path, api), *warnings[:1])
    result = TrafficImport(
        executor=config.name,
        origin=api.origin,
        requests=len(api.entries),
        other_origins=api.other_origins,
        warnings=warnings,
    )
    traffic = Traffic(calls, config, Sources(calls), Logins(catalog, config, calls), Secrets(catalog, calls, redactor))
    with contextlib.ExitStack() as stack:
        pool = None
        if _starts_its_server(catalog, config):
            if config.disposable:
                revealing, _ = on_own_servers(catalog, revealing_cases(catalog, redactor, [config.name]))
                learn_secrets(catalog, revealing, redactor, check_step=require_own_server)
            # The executor's `reset` undoes what its examples do, and need not undo what a recorded call does.
            isolated = catalog.with_executors([structs.replace(config, isolate="example")])
            pool = stack.enter_context(open_pool(isolated, require_own_server, redactor))
            take_replies_from_replay(pool, traffic)
        warnings += _missing_bodies(calls)
        groups = group_refused(calls, config)
        importer = _Importer(catalog, path, traffic, redactor, pool, result)
        for group in groups:
            draft = importer.entry_for(group)
            if draft:
                keep(draft)
    if pool is None and result.already_present < len(groups):
        message = "no request was sent, because recorded requests are replayed only to a server that we start"
        result.warnings.insert(0, warning("external_server", config.where, message, _START_A_COPY))
    return result


class _Importer:
    """Makes one entry after another, and counts them in `result`. With no `pool`, it sends nothing."""

    def __init__(
        self,
        catalog: CatalogModel,
        path: Path,
        traffic: Traffic,
        redactor: Redactor,
        pool: SessionPool | None,
        result: TrafficImport,
    ) -> None:
        # It grows with each entry that is made.
        self._catalog = catalog
        self._file_name = scalar_text(path.name)
        self._traffic = traffic
        self._redactor = redactor
        self._pool = pool
        self._result = result
        self._names = TakenNames(catalog)
        self._pairing = Pairing(traffic.calls, catalog, traffic.config)
        self._server_has_started = False

    def entry_for(self, group: Sequence[RecordedCall]) -> Draft | None:
        """Return the entry for a group of refused calls, or None if there is nothing to write."""
        pairs = sorted(self._pairing.best_pairs(group), key=lambda pair: _obstacle(pair) is not None)
        refusal = _recorded_refusal(self._traffic, pairs[0], self._redactor)
        stub = find_unfinished(self._catalog, refusal)
        if (stub and not self._pool) or (not stub and _is_documented(self._catalog, self._traffic.config, refusal)):
            self._result.already_present += 1
            return None
        name = stub.name if stub else self._names.free_name(suggested_name(refusal))
        outcome = self._verified(name, pairs) if self._pool else None
        if isinstance(outcome, Draft):
            self._result.verified += 1
            return self._added(outcome)
        # The summary says in one line what was left out.
        if outcome and outcome is not NOT_DISPOSABLE:
            self._warn(pairs[0], f'"{name}" is not verified', outcome)
        if stub:
            self._result.already_present += 1
            return None
        return self._unverified(name, refusal, pairs[0], outcome or _obstacle(pairs[0]))

    def _verified(self, name: str, pairs: Sequence[Pair]) -> Draft | Finding:
        """Return the draft of the first pair that passes, or else why the first pair does not."""
        assert self._pool
        verify = partial(_recorded_draft, self._catalog, self._traffic, name, self._pool)
        failures = []
        failed_tries: Failures = {}
        left_out: set[RecordedCall] = set()
        for pair in pairs:
            obstacle = _obstacle(pair)
            if obstacle:
                failures.append(obstacle)
                break
            refusal = _recorded_refusal(self._traffic, pair, self._redactor)
            replay = Replay(self._pool, self._traffic, pair, refusal, verify, failed_tries)
            try:
                draft = replay.verified_draft()
            except Problem as problem:
                self._require_server(self._pool)
                failures.append(problem.findings[0])
                left_out |= replay.left_out
            else:
                self._server_has_started = True
                return draft
        self._result.left_out |= left_out
        return failures[0]

    def _require_server(self, pool: SessionPool) -> None:
        """Raise `Problem` if the server does not start. Drafts would only be in the way of the next import."""
        if not self._server_has_started:
            pool.version(self._traffic.config.name)
            with pool.session(self._traffic.config.name, {}):
                self._server_has_started = True

    def _unverified(self, name: str, refusal: ObservedRefusal, pair: Pair, why: Finding | None) -> Draft | None:
        reason = self._redactor.text(why.message) if why else "no executor starts a server to replay it on"
        skip = f"Recorded in {self._file_name}, but {reason}."
        try:
            steps = ExampleWriter(self._traffic, pair, related_writes(pair, self._traffic.calls)).keys()
            draft = _recorded_draft(self._catalog, self._traffic, name, None, refusal, {"skip": skip} | steps)
        except Problem as problem:
            self._warn(pair, f'"{name}" is not written', problem.findings[0])
            return None
        self._result.drafted += 1
        return self._added(draft)

    def _added(self, draft: Draft) -> Draft:
        self._names.take(draft.entry.name)
        self._catalog = draft.added_to(self._catalog)
        return draft

    def _warn(self, pair: Pair, what_happened: str, cause: Finding) -> None:
        """Report the cause as a warning, at the refused request in the file."""
        where = pair.before.entry.where
        self._result.warnings.append(
            structs.replace(
                cause,
                severity="warning",
                message=f"{what_happened}: {cause.message}",
                file=where.file,
                line=where.line,
                column=where.column,
                width=0,
                excerpt="",
            )
        )


def _obstacle(pair: Pair) -> Finding | None:
    """Return why a pair cannot be replayed, or None."""
    where = pair.before.entry.where
    if pair.after is None and pair.catalog_keys is None:
        message = "no request of the same operation was accepted, here or in an example"
        fix = "record one that is accepted, or add `after` to the draft and remove `skip`."
        return warning("missing_key", where, message, fix)
    if not all(has_usable_body(call.entry) for call in pair.calls):
        message = f"a request's body is not in the file, is not text, or is over {har.MAX_REQUEST_BYTES // 1024} KiB"
        fix = "give the draft's steps a `body_file` or a `multipart`, and remove `skip`."
        return warning("missing_key", where, message, fix)
    return None


def _missing_bodies(calls: Sequence[RecordedCall]) -> list[Finding]:
    lacking = [call.answer for call in calls if call.is_refused and call.answer.lacks_reply_body]
    if not lacking:
        return []
    message = f"the file lacks the body of a refusal, and no replay gave it. This is the first of {len(lacking):,}"
    fix = "record the traffic with the bodies. Without them, errors that have the same status count as one."
    return [warning("missing_key", lacking[0].where, message, fix)]


def _starts_its_server(catalog: CatalogModel, config: ExecutorConfig) -> bool:
    if config is _NO_EXECUTOR:
        return False
    # Only the executor is judged here. The target of a recorded step is always a path.
    safe, _ = on_own_servers(catalog, [Case(Topic(title="Traffic"), None, (config.name,))])
    return bool(safe)


def _nothing_refused(path: Path, api: ApiTraffic) -> Finding:
    message = "this file has no HTTP request that got a reply"
    if api.entries:
        message = f"no request to {api.origin} in this file was refused"
    fix = "record calls that get an error. If the API reports errors in a success, set the executor's `refused_if`."
    if api.other_origins:
        fix += f" If the API is at another origin, such as {next(iter(api.other_origins))}, set its `public_url`."
    return error("missing_key", Location(shown_path(path)), message, fix)


class _RecordedSession(NamedTuple):
    """All that `observe_refusal` reads of a session. A recorded reply has no running tool behind it."""

    config: ExecutorConfig
    redactor: Redactor
    saved: dict[str, Any]


def _recorded_refusal(traffic: Traffic, pair: Pair, redactor: Redactor) -> ObservedRefusal:
    """Describe the refusal as the file has it. A replay must get this one, and not just any."""
    saved_values = ExampleWriter(traffic, pair, []).saved_values
    session = _RecordedSession(traffic.config, redactor.child(traffic.config.redact), {})
    working_calls = [pair.after.step] if pair.after else []
    refusal = observe_refusal(session, pair.before.step, pair.before.reply, working_calls, saved_values)
    if "html" in refusal.reply.headers.get("content-type", "") and not traffic.config.message_at:
        # With no `message_at`, the words would be the page's markup.
        heading = re.search(r"<(?:h1|title)[^>]*>\s*([^<]+)", refusal.reply.text)
        words = structs.replace(refusal.reply, text=heading[1].strip() if heading else "")
        template = observe_refusal(session, pair.before.step, words, working_calls, saved_values).template
        return structs.replace(refusal, template=template, is_whole_message=False)
    return refusal


def _is_documented(catalog: CatalogModel, config: ExecutorConfig, refusal: ObservedRefusal) -> bool:
    """Tell whether an entry with an example, or a retired one, has the refusal's code or fits its reply."""
    finished = {entry.id: entry for entry in catalog.refusals if not entry.is_unfinished}
    codes = codes_in(refusal.reply, config)
    if codes and all(any(code in _codes_of(entry) for entry in finished.values()) for code in codes):
        return True
    # Two codes may share their words, and an executor with no `code_at` would take one for the other.
    candidates = {id: entry for id, entry in finished.items() if not codes or not entry.code or entry.code in codes}
    if find_matching_entry(structs.replace(catalog, entries=dict(candidates)), config, refusal.reply):
        return True
    # A reply with no code and no words fits no entry, and a second import must still know it.
    keys = reason_keys(refusal, "", catalog, config)
    if codes or keys.keys() & {"message", "contains", "headers"}:
        return False
    bare = [
        entry for entry in finished.values() if not (entry.code or entry.message or entry.contains or entry.headers)
    ]
    return any(entry.status == keys["status"] for entry in bare)


def _recorded_draft(
    catalog: CatalogModel,
    traffic: Traffic,
    name: str,
    pool: SessionPool | None,
    refusal: ObservedRefusal,
    example: dict[str, Any],
) -> Draft:
    """Return the entry for a recorded pair, which is verified if there is a pool. Raises `Problem`."""
    # Checked before the replay too, so that such a credential is not sent.
    traffic.secrets.require_none_in(entry_yaml(example))
    pair = ObservedPair(config=traffic.config, refusal=refusal, example=example)
    draft = draft_from_pair(catalog, pair, EntryName(name), pool)
    traffic.secrets.require_none_in(draft.text)
    return draft


def _codes_of(entry: Refusal) -> set[str | None]:
    codes = {entry.code, entry.type_uri}
    for example in entry.examples:
        codes.update(example.other_codes)
    return codes
