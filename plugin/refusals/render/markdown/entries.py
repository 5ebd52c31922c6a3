"""Writes an entry as plain CommonMark, for agents. `refusals guide` waits for these imports, so keep them light."""

from collections.abc import Iterable, Iterator

from refusals.catalog import markdown_scanner, prose
from refusals.catalog.model import Entry, Refusal, Section, Topic
from refusals.catalog.operations import entry_operations
from refusals.model.diagnostics import visible
from refusals.render import wordings
from refusals.render.code_blocks import CodeBlock
from refusals.render.markdown.commonmark import (
    code,
    escape_outside_code,
    escape_text,
    heading_words,
    markdown_list,
)
from refusals.render.markdown.conversion import for_agents
from refusals.render.markdown.examples import examples_blocks, labelled_code, wording_blocks
from refusals.render.procedure import step_markdown
from refusals.render.site_content import (
    KIND_MEANINGS,
    RETRY_MEANINGS,
    LinkTarget,
    SiteContent,
    landed_sentence,
    unescape_braces,
)
from refusals.render.site_urls import Urls, markdown_path


def entry_markdown(content: SiteContent, entry: Entry, urls: Urls | None = None) -> str:
    """Write the Markdown version of an entry.

    With no `urls`, this is the text for `refusals guide`: links to entries are ids, none leads to llms.txt or to a
    script, and JSON has no optional spaces.
    """
    writer = _MarkdownWriter(content, entry, urls, markdown_path(entry))
    return _join_blocks(writer.entry_blocks())


def section_markdown(content: SiteContent, topic: Entry, section: Section, urls: Urls | None = None) -> str:
    """Write one `##` section of a topic as a file of its own. `urls` works as in `entry_markdown`."""
    writer = _MarkdownWriter(content, topic, urls, markdown_path(topic, section))
    return _join_blocks(writer.section_blocks(section, names_topic=True))


def passage_markdown(content: SiteContent, topic: Entry, section: Section) -> str:
    """Write a section as the answer to a question, in which its id is enough to name the topic."""
    writer = _MarkdownWriter(content, topic, None, markdown_path(topic, section))
    return _join_blocks(writer.section_blocks(section, names_topic=False)).rstrip("\n")


def topic_opening_markdown(content: SiteContent, topic: Topic) -> str:
    """Write a topic up to its first section, for the outline that `refusals guide` gives of a long one."""
    writer = _MarkdownWriter(content, topic, None, markdown_path(topic))
    return _join_blocks(writer.topic_opening_blocks(topic)).rstrip("\n")


def llms_txt_link_line(urls: Urls, from_file: str) -> str:
    """Return the line that links the Markdown file `from_file` to llms.txt."""
    return f"> Index: [llms.txt]({urls.link_to(urls.llms, from_file)})"


def _join_blocks(blocks: Iterable[str]) -> str:
    return visible("\n\n".join(filter(None, blocks))) + "\n"


def _with_heading(heading: str, text: str) -> str:
    """With no text there is no heading either."""
    if not text:
        return ""
    return f"## {heading}\n\n{text}"


def _entry_facts(entry: Entry, type_uri: str | None = None) -> dict[str, str]:
    """Return the labels and values of the list under the title."""
    facts = {"Id": code(entry.id)}
    if isinstance(entry, Refusal):
        facts |= _refusal_facts(entry)
    if type_uri:
        facts["Type"] = code(type_uri)
    if entry.since:
        facts["Since"] = escape_text(entry.since)
    facts["Formerly"] = ", ".join(map(code, entry.aliases))
    return facts


def _refusal_facts(refusal: Refusal) -> dict[str, str]:
    facts = {}
    # By default the code is the name, which the id has already given.
    if refusal.code and (refusal.code != refusal.name or "code" in refusal.where.keys):
        facts["Code"] = code(refusal.code)
    facts["Status"] = wordings.status_line(refusal)
    # The examples show their own operations.
    if refusal.operations:
        facts["Operations"] = ", ".join(map(code, entry_operations(refusal)))
    if "kind" in refusal.where.keys:
        facts["Kind"] = f"{refusal.kind} ({KIND_MEANINGS[refusal.kind]})"
    if refusal.retry:
        facts["Retry"] = RETRY_MEANINGS[refusal.retry]
    if refusal.nothing_landed:
        facts["Landed"] = "nothing"
    if refusal.channel == "protocol":
        facts["Channel"] = "JSON-RPC error"
    elif refusal.channel == "http":
        facts["Channel"] = "HTTP error"
    return facts


class _MarkdownWriter:
    """Yields the blocks of one Markdown file, whose path is `from_file`. Empty blocks are left out later."""

    def __init__(self, content: SiteContent, entry: Entry, urls: Urls | None, from_file: str) -> None:
        self._content = content
        self._entry = entry
        self._urls = urls
        self._from_file = from_file

    def entry_blocks(self) -> Iterator[str]:
        entry = self._entry
        facts = _entry_facts(entry, self._stated_or_proven_type_uri())
        yield from self._opening_blocks(escape_outside_code(entry.title), facts)
        if isinstance(entry, Refusal):
            yield from self._refusal_blocks(entry)
        elif isinstance(entry, Topic):
            yield from self._topic_blocks(entry)
        yield from examples_blocks(self._content, entry, self._urls)
        yield self._see_also()

    def section_blocks(self, section: Section, *, names_topic: bool) -> Iterator[str]:
        topic = self._entry
        facts = {"Id": code(f"{topic.id}#{section.id}")}
        if names_topic:
            facts["Part of"] = self._link(LinkTarget(topic.id, topic))
        yield from self._opening_blocks(self._prose(section.title), facts)
        # The definition of a reference link may stand in another section.
        texts = [section.text]
        words = markdown_scanner.normalized_label(section.text)
        for definition in markdown_scanner.definitions(topic.body or ""):
            written = definition.text.strip()
            if f"[{definition.label}]" in words and written not in section.text:
                texts.append(written)
        yield self._prose("\n\n".join(texts))

    def topic_opening_blocks(self, topic: Topic) -> Iterator[str]:
        yield from self._opening_blocks(escape_outside_code(topic.title), _entry_facts(topic))
        yield self._prose(topic.summary)
        introduction, _ = prose.split_sections(topic.body or "")
        yield self._prose(introduction)

    def _stated_or_proven_type_uri(self) -> str | None:
        """Our default is no fact about the tool until a reply has carried it."""
        entry = self._entry
        if not isinstance(entry, Refusal):
            return None
        is_proven = any("type" in view.verification.checked for view in self._content.example_views(entry))
        if entry.type or is_proven:
            return entry.type_uri
        return None

    def _opening_blocks(self, title: str, facts: dict[str, str]) -> Iterator[str]:
        yield f"# {title}"
        if self._urls:
            yield llms_txt_link_line(self._urls, self._from_file)
        yield "\n".join(f"- {label}: {value}" for label, value in facts.items() if value)
        yield self._retirement_notice()

    def _retirement_notice(self) -> str:
        retired = self._entry.retired
        if retired is None:
            return ""
        status = "Retired"
        if retired.since:
            status += f" since {escape_text(retired.since)}"
        notice = f"**{status}.** This no longer applies."
        successor = self._content.successor(self._entry)
        if successor:
            notice += f" See {self._link(successor)} instead."
        return notice

    def _refusal_blocks(self, refusal: Refusal) -> Iterator[str]:
        headline = wordings.headline(refusal)
        yield headline.introduction
        for wording in headline.wordings:
            yield from wording_blocks(wording)
        if refusal.headers:
            lines = unescape_braces("\n".join(wordings.header_lines(refusal)))
            yield from labelled_code("The reply's headers", [CodeBlock("text", lines)])
        yield from self._fix_blocks(refusal)
        yield _with_heading("Why", self._prose(refusal.why))
        if not refusal.nothing_landed:
            yield _with_heading("What landed", escape_outside_code(landed_sentence(refusal)))
        wrong_conclusions = [escape_outside_code(text) for text in refusal.does_not_mean]
        yield _with_heading("It does not mean", markdown_list(wrong_conclusions))
        fields = [f"- {code(name)}: {escape_outside_code(text)}" for name, text in refusal.fields.items()]
        yield _with_heading("Evidence", "\n".join(fields))
        body = self._prose(refusal.body)
        # The author's own first heading takes the place of ours.
        if body.startswith("## "):
            yield body
        else:
            yield _with_heading("Details", body)

    def _fix_blocks(self, refusal: Refusal) -> Iterator[str]:
        fixes = [self._prose(fix) for fix in refusal.fix]
        yield _with_heading("Fix", markdown_list(fixes))
        steps = [self._prose(step_markdown(step, self._link_to_id, for_page=False)) for step in refusal.procedure]
        yield _with_heading("Procedure", markdown_list(steps, ordered=True))
        if refusal.unlocks:
            yield "Use now: " + ", ".join(map(code, refusal.unlocks))
        if refusal.locks:
            yield "Do not use now: " + ", ".join(map(code, refusal.locks))

    def _link_to_id(self, address: str) -> str | None:
        """An agent that fetches pages needs an address. One that calls `guide` has all it needs in the id."""
        target = self._content.target(address)
        if self._urls is None or target.entry is None or ("#" in address and target.section is None):
            return None
        return self._entry_destination(address)

    def _topic_blocks(self, topic: Topic) -> Iterator[str]:
        yield self._prose(topic.summary)
        # The headings follow, so the list is only of use for its links.
        if self._urls and len(topic.sections) > 1:
            yield "Sections:"
            yield "\n".join(map(self._section_item, topic.sections))
        yield self._prose(topic.body)

    def _section_item(self, section: Section) -> str:
        title = escape_outside_code(heading_words(section.title))
        destination = self._destination(f"#{section.id}")
        return f"- [{title}]({destination})"

    def _see_also(self) -> str:
        targets = self._content.see_also(self._entry)
        # An id is all that a call of `guide` needs.
        items = [code(target.address) for target in targets]
        if self._urls:
            items = [self._link(target) for target in targets]
        return _with_heading("See also", ", ".join(items))

    def _link(self, target: LinkTarget) -> str:
        return f"[{escape_outside_code(target.title)}]({self._destination(target.address)})"

    def _prose(self, markdown: str | None) -> str:
        """Turn the author's Markdown into CommonMark with no HTML, and with links that work from this file."""
        text = (markdown or "").strip("\n").rstrip()
        return for_agents(text, self._destination)

    def _destination(self, link: str) -> str:
        """Rewrite where a link leads: to a #fragment, to an entry's id, or to a path or URL."""
        if link.startswith("#"):
            if not any(section.id == link[1:] for section in self._entry.sections):
                return link
            link = self._entry.id + link
        if prose.is_address(link):
            return self._entry_destination(link)
        urls = self._urls or Urls(self._content.catalog.settings.base_url)
        return urls.rewrite_link(link, markdown_path(self._entry), self._from_file)

    def _entry_destination(self, address: str) -> str:
        target = self._content.target(address)
        if self._urls is None:
            return target.address
        if target.entry is not None:
            return self._urls.link_to(markdown_path(target.entry, target.section), self._from_file)
        # The catalog has no such entry, so link to where it would be.
        entry_id = address.partition("#")[0]
        return self._urls.link_to(entry_id.replace(".", "/", 1) + ".md", self._from_file)
