"""The little that we need to know of Markdown: what is code, where links lead, and where sections start."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from refusals.catalog.model import Section

_FENCE = re.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*(`{3,}(?!.*`)|~{3,})")
_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`)(?:(?!\n\s*\n).)+?(?<!`)\1(?!`)", re.DOTALL)
# Group 1 leads up to the destination of an inline link or a reference definition; group 2 is the destination.
_LINK = re.compile(r"(\]\(\s*<?|^ {0,3}\[[^\]^\n][^\]\n]*\]:[ \t]*<?)((?:[^\s()<>]|\([^\s()]*\))+)", re.MULTILINE)
_ADDRESS = re.compile(r"(?:refusal|topic)\.(?!(?:md|html)(?:#|$))[^/#]+(?:#.*)?")
_HEADING = re.compile(r" {0,3}##[ \t]+(.*)")
_EXPLICIT_ID = re.compile(r"\{:? *#([^\s}]+)[^}]*\}$")


def lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line with its ending, and whether it belongs to a fenced block. A fence left open is closed at the end."""
    fence = ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        if fence:
            bare = line.strip(" \t\n>")
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
            yield line, True
        else:
            fence = found[1] if (found := _FENCE.match(line)) else ""
            yield line, bool(fence)
    if fence:
        yield ("" if text.endswith("\n") else "\n") + fence, True


def outside_code(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to each stretch that is neither a fenced block nor a code span."""
    if "`" not in text and "~~~" not in text:
        return change(text)
    out: list[str] = []
    stretch = ""
    for line, fenced in [*lines(text), ("", True)]:
        if not fenced:
            stretch += line
            continue
        position = 0
        for span in _CODE_SPAN.finditer(stretch):
            out += [change(stretch[position : span.start()]), span[0]]
            position = span.end()
        out += [change(stretch[position:]) if stretch else "", line]
        stretch = ""
    return "".join(out)


def rewrite_links(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to the destination of each link and image."""
    return outside_code(text, lambda stretch: _LINK.sub(lambda link: link[1] + change(link[2]), stretch))


def is_address(destination: str) -> bool:
    """Whether a link leads to an entry: `topic.editing`, or `topic.editing#guards`."""
    return bool(_ADDRESS.fullmatch(destination))


def addresses(text: str) -> list[str]:
    """The entries and sections that the text links to."""
    found: list[str] = []

    def note(destination: str) -> str:
        found.append(destination)
        return destination

    if "refusal." in text or "topic." in text:
        rewrite_links(text, note)
    return list(filter(is_address, found))


def slug(heading: str) -> str:
    """As Python-Markdown's table of contents makes it, except that a heading with no Latin letters keeps its own."""
    words = re.sub(r"\]\([^)]*\)", "", heading)
    latin = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    kept = re.sub(r"[^\w\s-]", "", latin if re.search("[A-Za-z]", latin) else words)
    return re.sub(r"[-\s]+", "-", kept.strip().lower())


def split_sections(body: str) -> tuple[str, tuple[Section, ...]]:
    """The text before the first `##` heading, and the sections."""
    chunks: list[tuple[str, list[str]]] = [("", [])]
    for line, fenced in lines(body):
        if not fenced and (heading := _HEADING.match(line)):
            chunks.append((re.sub(r"[ \t]#+$", "", heading[1].strip()).strip(), []))
        else:
            chunks[-1][1].append(line)
    sections = []
    for title, text in chunks[1:]:
        explicit = _EXPLICIT_ID.search(title)
        shown = title[: explicit.start()].strip() if explicit else title
        sections.append(Section(explicit[1] if explicit else slug(shown), shown, "".join(text).strip("\n")))
    return "".join(chunks[0][1]).strip("\n"), tuple(sections)
