"""Puts Markdown in a normal form, so that a new line wrap or a formatter's work does not count as a change."""

import re

from refusals.catalog import prose

# A list item, a heading, a table row, an admonition or a tab.
_STARTS_BLOCK = re.compile(r"[-*+] |\d+[.)] |#{1,6} |\||!!! |\?\?\? |=== ")
_TABLE_RULE = re.compile(r"\|[-:| ]+\|")
_DASHES = re.compile("-+")
_OTHER_BULLET = re.compile(r"^[*+] ")
_UNDERSCORE_EMPHASIS = re.compile(r"(?<![\w\\/])(?P<marks>__?)(?=[^\s_])(?P<text>[^_]+)(?<=\S)(?P=marks)(?![\w/])")


def normalized(text: str | None) -> str:
    """Return Markdown with each paragraph on one line, `-` for bullets and `*` for emphasis. Code stays as it is."""
    lines: list[str] = []
    in_paragraph = False
    for line, is_fenced in prose.lines(text or ""):
        if is_fenced:
            lines.append(line.rstrip("\n"))
            in_paragraph = False
            continue
        words = _with_even_spacing(line)
        if not words:
            in_paragraph = False
            continue
        if in_paragraph and not _STARTS_BLOCK.match(words):
            lines[-1] = _continued(lines[-1], words)
        else:
            lines.append(_OTHER_BULLET.sub("- ", words))
        in_paragraph = not words.startswith("#")
    return prose.outside_code("\n".join(lines), _with_star_emphasis)


def _with_even_spacing(line: str) -> str:
    words = " ".join(line.split())
    if _TABLE_RULE.fullmatch(words):
        return _DASHES.sub("---", words.replace(" ", ""))
    return words


def _continued(paragraph: str, words: str) -> str:
    if paragraph.startswith(">"):
        words = words.removeprefix("> ")
    return f"{paragraph} {words}"


def _with_star_emphasis(text: str) -> str:
    def with_stars(found: re.Match[str]) -> str:
        stars = "*" * len(found["marks"])
        return stars + found["text"] + stars

    return _UNDERSCORE_EMPHASIS.sub(with_stars, text)


def bulleted(texts: tuple[str, ...]) -> str:
    """Write texts as a normalized list with bullets. A single text gets no bullet."""
    if len(texts) == 1:
        return normalized(texts[0])
    return "\n".join(f"- {normalized(text)}" for text in texts)


def numbered(texts: tuple[str, ...]) -> str:
    """Write texts as a normalized list with numbers."""
    return "\n".join(f"{number}. {normalized(text)}" for number, text in enumerate(texts, 1))
