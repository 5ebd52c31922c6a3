"""An entry as plain CommonMark, for agents. `refusals guide` waits for these imports, so they stay light."""

import re
from collections.abc import Iterable, Iterator, Sequence

from refusals.catalog import prose
from refusals.catalog.model import Entry, Refusal, Section, Topic
from refusals.diagnostics import visible
from refusals.publish import listings
from refusals.publish.commonmark import code, escaped, fenced, flattened, heading_words, listed, sentence, without_html
from refusals.publish.example_view import ExampleView, StepView
from refusals.publish.site_content import KINDS, RETRIES, LinkTarget, SiteContent, landed, wording
from refusals.publish.site_urls import Urls, markdown_path

_DEFINITION = re.compile(r"^ {0,3}(\[[^\]\n]+\]):[ \t]*\S.*$", re.MULTILINE)


def entry_markdown(edition: SiteContent, entry: Entry, urls: Urls | None = None) -> str:
    """With no `urls`, links to entries are ids, and there is no pointer to llms.txt: the text of `guide`."""
    return _joined(_Writer(edition, entry, urls, markdown_path(entry)).entry_blocks())


def section_markdown(edition: SiteContent, topic: Entry, section: Section, urls: Urls | None = None) -> str:
    return _joined(_Writer(edition, topic, urls, markdown_path(topic, section)).section_blocks(section))


def pointer(urls: Urls, origin: str) -> str:
    """The line that leads from any twin to the index."""
    return f"> Index: [llms.txt]({urls.to(urls.llms, origin)})"


def _joined(blocks: Iterable[str]) -> str:
    return visible("\n\n".join(filter(None, blocks))) + "\n"


def _under(heading: str, text: str | None) -> list[str]:
    return [f"## {heading}", text] if text else []


class _Writer:
    def __init__(self, edition: SiteContent, entry: Entry, urls: Urls | None, origin: str) -> None:
        self.edition, self.entry, self.urls, self.origin = edition, entry, urls, origin

    def destination(self, link: str) -> str:
        if link.startswith("#") and any(section.id == link[1:] for section in self.entry.sections):
            link = self.entry.id + link
        if link.startswith("#"):
            return link
        if not prose.is_address(link):
            urls = self.urls or Urls(self.edition.catalog.settings.base_url)
            return urls.follow(link, markdown_path(self.entry), self.origin)
        target = self.edition.target(link)
        if self.urls is None:
            return target.address
        absent = link.partition("#")[0].replace(".", "/", 1) + ".md"
        return self.urls.to(markdown_path(target.entry, target.section) if target.entry else absent, self.origin)

    def link(self, target: LinkTarget) -> str:
        return f"[{sentence(target.title)}]({self.destination(target.address)})"

    def markdown(self, text: str | None) -> str:
        text = flattened(without_html((text or "").strip("\n").rstrip(), "\\<"))
        return prose.rewrite_links(text, self.destination) if "]" in text else text

    def opening(self, title: str, facts: dict[str, str | None]) -> Iterator[str]:
        yield f"# {title}"
        yield pointer(self.urls, self.origin) if self.urls else ""
        yield "\n".join(f"- {label}: {value}" for label, value in facts.items() if value)
        if retired := self.entry.retired:
            since = f" since {escaped(retired.since)}" if retired.since else ""
            instead = f" See {self.link(self.edition.target(retired.use))} instead." if retired.use else ""
            yield f"**Retired{since}.** This no longer applies.{instead}"

    def section_blocks(self, section: Section) -> Iterator[str]:
        whole = self.link(LinkTarget(self.entry.id, self.entry))
        facts: dict[str, str | None] = {"Id": code(f"{self.entry.id}#{section.id}"), "Part of": whole}
        yield from self.opening(self.markdown(section.title), facts)
        # A reference link's definition may stand in another section.
        definitions = _DEFINITION.finditer(self.entry.body or "")
        needed = [found[0] for found in definitions if found[1] in section.text and found[0] not in section.text]
        yield self.markdown("\n\n".join([section.text, *needed]))

    def entry_blocks(self) -> Iterator[str]:
        entry = self.entry
        facts: dict[str, str | None] = {"Id": code(entry.id)}
        if isinstance(entry, Refusal):
            facts |= {
                "Code": entry.code and code(entry.code),
                "Status": listings.http_status(entry.status) if entry.status else None,
                "Kind": f"{entry.kind} ({KINDS[entry.kind]})",
                "Retry": RETRIES.get(entry.retry or ""),
                "Channel": "JSON-RPC error" if entry.channel == "protocol" else None,
                "Type": entry.type_uri and code(entry.type_uri),
            }
        facts |= {"Since": entry.since and escaped(entry.since), "Formerly": ", ".join(map(code, entry.aliases))}
        yield from self.opening(sentence(entry.title), facts)
        if isinstance(entry, Refusal):
            yield from self.refusal_blocks(entry)
        elif isinstance(entry, Topic):
            yield from self.topic_blocks(entry)
        for case in self.edition.cases(entry):
            yield from _case_blocks(case, len(entry.examples))
        if entry.skip and not entry.examples:
            yield sentence(f"Not verified: {entry.skip}")
        backlinks, more = self.edition.backlinks(entry)
        yield from _under("See also", self.links([self.edition.target(address) for address in entry.see]))
        yield from _under("Referred to by", self.links(backlinks) + (f"\n- and {more:,} more" if more else ""))

    def links(self, targets: Sequence[LinkTarget]) -> str:
        return "\n".join(f"- {self.link(target)}" for target in targets)

    def refusal_blocks(self, refusal: Refusal) -> Iterator[str]:
        if refusal.message:
            yield from ("Message:", fenced(wording(refusal.message)))
        if refusal.contains:
            yield from ("The reply contains:", *map(fenced, refusal.contains))
        yield from _under("Fix", listed([self.markdown(fix) for fix in refusal.fix]))
        steps = [self.markdown(wording(step)) for step in refusal.procedure]
        yield from _under("Procedure", listed(steps, ordered=True))
        for label, tools in (("Use now", refusal.unlocks), ("Do not use now", refusal.locks)):
            yield f"{label}: {', '.join(map(code, tools))}" if tools else ""
        yield from _under("Why", self.markdown(refusal.why))
        yield from _under("What landed", sentence(landed(refusal)))
        yield from _under("What it does not mean", listed([sentence(text) for text in refusal.does_not_mean]))
        fields = (f"- {code(name)}: {sentence(text)}" for name, text in refusal.fields.items())
        yield from _under("Evidence in the reply", "\n".join(fields))
        body = self.markdown(refusal.body)
        yield from [body] if body.startswith("## ") else _under("Details", body)

    def topic_blocks(self, topic: Topic) -> Iterator[str]:
        yield self.markdown(topic.summary)
        if len(topic.sections) > 1:
            yield "Sections:"
            for_links = ((sentence(heading_words(s.title)), self.destination(f"#{s.id}")) for s in topic.sections)
            yield "\n".join(f"- [{words}]({destination})" for words, destination in for_links)
        yield self.markdown(topic.body)


def _case_blocks(case: ExampleView, count: int) -> Iterator[str]:
    title = f": {sentence(case.example.title)}" if case.example.title else f" {case.number}" if count > 1 else ""
    yield f"## Example{title}"
    yield from _files(case.example.files, {})
    yield from _moves("Setup step", case.setup, numbered=True)
    yield from _moves("Wrong call", [case.before] if case.before else [])
    yield from _moves(
        "Read back", [case.readback] if case.readback and (case.shows_landed or case.readback.step.save) else []
    )
    yield from _moves("Right call", case.after)
    yield from _moves("Call", case.calls)
    yield "\n".join(f"- {sentence(origin)}" for origin in case.origins.values())
    yield " ".join(map(sentence, case.mark.sentences))


def _files(files: dict[str, str], replaced: dict[str, str]) -> Iterator[str]:
    for name, text in files.items():
        # A file of a line or two is clearer whole.
        if name in replaced and text.count("\n") > 2 and (diff := listings.file_diff(replaced[name], text)):
            lines = "\n".join("@@" if sign == "@" else sign + line for sign, line in diff)
            yield from (f"Change {code(name)}:", fenced(listings.readable(lines), "diff"))
        else:
            yield from (f"File {code(name)}:", fenced(listings.readable(text)))


def _moves(label: str, moves: Sequence[StepView], *, numbered: bool = False) -> Iterator[str]:
    for number, move in enumerate(moves, 1):
        step = move.step
        counted = f" {number}" if numbered or len(moves) > 1 else ""
        repeated = f", sent {step.repeat:,} times" if step.repeat > 1 else ""
        yield f"{label}{counted}{repeated}:" + (f" {sentence(step.note)}" if step.note else "")
        yield from _files(step.files, move.replaced)
        if step.kind:
            call = listings.of_call(move.sent)
            yield fenced(call.compact, call.language)
        if reply := move.reply:
            status, said = listings.status_of(reply), listings.of_reply(reply)
            word = {"ok": "Reply", "refused": "Refusal", "broken": "Broken reply"}[reply.outcome]
            yield word + (f" ({status})" if status else "") + (":" if said else ": no output.")
            yield from (fenced(listings.readable(part.compact), part.language) for part in said)
