"""Makes the entry for one recorded refusal: a verified one, or else a draft that says why it is not."""

import re
from typing import Any, NamedTuple

from msgspec import structs

from refusals.authoring.drafts.draft import Draft, executor_key, make_draft, type_collision
from refusals.authoring.drafts.finishing import finish_draft
from refusals.authoring.drafts.matching import find_matching_entry
from refusals.authoring.drafts.observation import ObservedRefusal, observe_refusal
from refusals.authoring.drafts.reason_keys import reason_keys
from refusals.authoring.drafts.suggested_names import suggested_title
from refusals.authoring.drafts.verification import make_verified_draft
from refusals.authoring.importing.traffic.examples import ExampleWriter, Traffic
from refusals.authoring.importing.traffic.pairing import Pair, codes_in
from refusals.authoring.importing.traffic.state import related_writes
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Refusal
from refusals.model.diagnostics import NOWHERE, Problem, error
from refusals.redaction import Redactor
from refusals.run.pool import SessionPool


class _RecordedSession(NamedTuple):
    """All that `observe_refusal` reads of a session. A recorded reply has no running tool behind it."""

    config: ExecutorConfig
    redactor: Redactor
    saved: dict[str, Any]


def recorded_refusal(traffic: Traffic, pair: Pair, redactor: Redactor) -> ObservedRefusal:
    """Describe the refusal as the file has it. A replay must get this one, and not just any."""
    saved_values = ExampleWriter(traffic, pair, []).saved_values
    session = _RecordedSession(traffic.config, redactor.child(traffic.config.redact), {})
    working_calls = [pair.after.step] if pair.after else []
    refusal = observe_refusal(session, pair.before.step, pair.before.reply, working_calls, saved_values)
    if "html" in refusal.reply.headers.get("content-type", "") and not traffic.config.message_at:
        # With no `message_at`, the words would be the page's markup.
        return structs.replace(refusal, template=_heading_of(refusal.template), is_whole_message=False)
    return refusal


def is_documented(catalog: CatalogModel, config: ExecutorConfig, refusal: ObservedRefusal) -> bool:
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


class EntryMaker(NamedTuple):
    """Makes the entry called `name`. If the catalog has a `stub` with its code, that one is finished instead."""

    catalog: CatalogModel
    traffic: Traffic
    name: str
    stub: Refusal | None

    def verified(self, pool: SessionPool, refusal: ObservedRefusal, steps: dict[str, Any]) -> Draft:
        """Return a draft whose exact text has passed. Raises `Problem`."""
        keys = self._keys(refusal, steps)
        executor = self.traffic.config.name
        if self.stub:
            return finish_draft(pool, self.stub, keys, executor)
        return make_verified_draft(pool, self.name, keys, executor)

    def unverified(self, refusal: ObservedRefusal, pair: Pair, skip: str) -> Draft:
        """Return a draft that has the recorded requests and `skip`. Raises `Problem`."""
        writes = related_writes(pair, self.traffic.calls)
        steps = ExampleWriter(self.traffic, pair, writes).keys()
        return make_draft(self.catalog, self.name, self._keys(refusal, {"skip": skip} | steps))

    def _keys(self, refusal: ObservedRefusal, steps: dict[str, Any]) -> dict[str, Any]:
        config = self.traffic.config
        keys = {"title": suggested_title(refusal)}
        keys |= reason_keys(refusal, self.name, self.catalog, config)
        if self.catalog.settings.executors:
            keys |= executor_key(self.catalog, config.name)
        keys |= steps
        draft = make_draft(self.catalog, self.name, keys)
        # Steps have had their credentials replaced. This finds one in a place that cannot be, such as a member's name.
        credential = self.traffic.secrets.find_in(draft.text)
        if credential:
            message = f"its requests hold the value of {credential} where no variable can stand"
            raise Problem(error("literal_secret", NOWHERE, message, "write this entry with `refusals new`."))
        if not self.stub and type_collision(self.catalog, draft):
            return keys | {"type": None}
        return keys


def _codes_of(entry: Refusal) -> set[str | None]:
    codes = {entry.code, entry.type_uri}
    for example in entry.examples:
        codes.update(example.other_codes)
    return codes


def _heading_of(page: str) -> str:
    heading = re.search(r"<(?:h1|title)[^>]*>\s*([^<]+)", page)
    return heading[1].strip() if heading else ""
