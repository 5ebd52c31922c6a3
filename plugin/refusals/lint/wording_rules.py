"""The lint rules about what an entry says."""

import re
from collections.abc import Iterator, Sequence

from refusals.catalog import messages, prose
from refusals.catalog.model import CatalogModel, CatalogSettings, Entry, Refusal
from refusals.diagnostics import Finding, warning
from refusals.lint.leaks import find_leak
from refusals.results import Result
from refusals.verify.replies import message_of

_MOST_FIXES = 2
_EXTENSION_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{2,}")
_VERDICT = r"not[ _]found|(?:could|can) ?not be found|does(?: not|n['\u2019]t) exist|invalid|not valid|bad request"
# A verdict, the thing that it is about, and nothing else. A second clause or sentence is taken to say more.
_THING = r"""(?:[^\s.,:;]+(?:\.[^\s.,:;]+)*)"""
_BARE = re.compile(
    rf"(?:(?:error|fatal): )?(?:(?:{_THING} ){{0,4}}?(?:is |was )?(?:{_VERDICT})"
    rf"|(?:invalid|no such|(?:could|can) ?not find)(?: {_THING}){{1,3}}|no(?: {_THING}){{1,2}} found)(?:: \S+)?[.!]?",
    re.IGNORECASE,
)


def of_entry(entry: Entry, settings: CatalogSettings, recorded: Sequence[Result]) -> Iterator[Finding]:
    yield from _banned(entry, settings.lint.banned)
    if isinstance(entry, Refusal):
        yield from _missing_parts(entry)
        yield from _bare(entry, settings, recorded)
        yield from _too_long(entry, settings.lint.max_words)
        if what := find_leak(entry.message or ""):
            fix = "say what was wrong in the caller's terms, and leave the rest to your logs."
            yield warning("leaked_internals", entry.where.at("message"), f"this message shows {what}", fix)
        for name in entry.fields:
            if not _EXTENSION_NAME.fullmatch(name):
                message = f'RFC 9457 advises against the field name "{name}"'
                fix = "start with a letter, and use three or more letters, digits and underscores."
                yield warning("field_name", entry.where.at("fields").find(name), message, fix)


def _missing_parts(entry: Refusal) -> Iterator[Finding]:
    title = entry.where.at("title")
    if not (entry.why or "").strip():
        fix = "add `why`: the rule behind the refusal, so that the next call does not break it too."
        yield warning("no_why", title, "this refusal does not say why", fix)
    if entry.kind in ("detour", "reclassify") and not entry.procedure:
        fix = "add `procedure`: the steps to take now, in order."
        yield warning("no_procedure", entry.where.at("kind"), f"this {entry.kind} has no procedure", fix)
    elif not (entry.fix or entry.procedure or entry.retry == "later"):
        fix = "add `fix`: what to do next, even if that is to stop and tell someone."
        yield warning("no_fix", title, "this refusal gives no way forward", fix)
    if len(entry.fix) > _MOST_FIXES:
        fix = "keep the best one or two. Steps to take in order belong in `procedure`."
        yield warning("too_many_fixes", entry.where.at("fix"), f"this refusal offers {len(entry.fix)} fixes", fix)
    if not entry.landed:
        fix = "add `landed: nothing`, or a sentence that says what was applied."
        yield warning("landed_unstated", title, "this refusal does not say what landed", fix)


def _bare(entry: Refusal, settings: CatalogSettings, recorded: Sequence[Result]) -> Iterator[Finding]:
    if entry.does_not_mean:
        return
    said = [entry.message] if entry.message else list(_recorded_messages(settings, recorded))
    # `contains` is only a part of the message, so it counts where it is the verdict alone and no more is known.
    if not said and all(re.fullmatch(_VERDICT, text.strip(" ."), re.IGNORECASE) for text in entry.contains):
        said = list(entry.contains)
    if bare := next((text for text in said if len(text) < 200 and _BARE.fullmatch(text)), None):
        where = entry.where.at(next(key for key in ("message", "contains", "title") if getattr(entry, key)))
        fix = "add `does_not_mean` with the likely wrong conclusion, or make the message say where it looked and why."
        yield warning("bare_message", where, f'"{bare}" leaves the wrong conclusion open', fix)


def _recorded_messages(settings: CatalogSettings, recorded: Sequence[Result]) -> Iterator[str]:
    for result in recorded:
        for exchange in result.exchanges:
            if exchange.phase == "before":
                yield message_of(exchange.reply, settings.executors[result.executor or ""]) or ""


def _too_long(entry: Refusal, most: int) -> Iterator[Finding]:
    told = {
        "message": [entry.message or ""],
        "does_not_mean": entry.does_not_mean,
        "landed": [entry.landed or ""],
        "fix": entry.fix,
        "procedure": entry.procedure,
    }
    counts = {key: sum(len(text.split()) for text in texts) for key, texts in told.items()}
    fix = "move the background into `body` or a topic, or raise `lint.max_words` in catalog.yml."
    if (total := sum(counts.values())) > most:
        parts = ", ".join(f"{key} {count}" for key, count in counts.items() if count)
        message = f"this refusal puts {total} words before an agent ({parts}), and the limit is {most}"
        yield warning("too_long", entry.where.at(max(counts, key=counts.__getitem__)), message, fix)
    if (total := len((entry.why or "").split())) > most:
        yield warning("too_long", entry.where.at("why"), f"`why` has {total} words, and the limit is {most}", fix)


def _banned(entry: Entry, banned: Sequence[str]) -> Iterator[Finding]:
    if not banned:
        return
    texts = [("title", entry.title), *entry.markdown]
    if isinstance(entry, Refusal):
        texts += [("message", " … ".join(messages.split(entry.message or "")[0])), ("landed", entry.landed or "")]
        texts += [("does_not_mean", text) for text in entry.does_not_mean]
        texts += [("fields", text) for text in entry.fields.values()]
    pieces = [(entry.where.at(key), text) for key, text in texts]
    for example in entry.examples:
        pieces += [(example.where.at("title"), example.title)] if example.title else []
        pieces += [(step.where.at("note"), step.note) for step in example.steps if step.note]
    pattern = "|".join(r"\s+".join(map(re.escape, phrase.split())) for phrase in banned)
    for where, text in pieces:
        for found in re.finditer(rf"(?<![\w-])_*({pattern})_*(?![\w-])", _spoken(text), re.IGNORECASE):
            message = f'"{" ".join(found[1].split())}" is on the catalog\'s list of banned words'
            yield warning("banned_word", where.find(found[1].split("\n")[0]), message, "leave it out, or reword.")


def _spoken(text: str) -> str:
    """Markdown without its code and the addresses of its links."""
    stretches: list[str] = []

    def keep(stretch: str) -> str:
        stretches.append(re.sub(r"https?://\S+", "…", stretch))
        return stretch

    prose.outside_code(prose.rewrite_links(text, lambda _: "…"), keep)
    return " … ".join(stretches)


def shared_codes(catalog: CatalogModel) -> Iterator[Finding]:
    by_code: dict[str, list[Refusal]] = {}
    for entry in catalog.refusals:
        if entry.code is not None and not entry.retired:
            by_code.setdefault(entry.code, []).append(entry)
    for code, entries in by_code.items():
        words = {entry.id: _own_words(entry) for entry in entries}
        for entry in entries:
            ours = words[entry.id]
            alike = (
                other
                for other in entries
                if other is not entry and ours <= words[other.id] and not _other_status(entry, other)
            )
            if other := next(alike, None):
                message = f'{other.id} has the code "{code}" too, and no words tell this one from it'
                fix = "give this entry a `message` or `contains` of its own, or merge the two."
                yield warning(
                    "shared_code", entry.where.at("code" if "code" in entry.where.keys else "title"), message, fix
                )


def _own_words(entry: Refusal) -> set[object]:
    """What a reply must hold to be this entry. The names of placeholders are not on the wire."""
    return {*entry.contains, *([messages.split(entry.message)[0]] if entry.message else [])}


def _other_status(first: Refusal, second: Refusal) -> bool:
    return None not in (first.status, second.status) and first.status != second.status
