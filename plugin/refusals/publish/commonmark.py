"""Writes text into Markdown so that it stays text, and turns a site's Markdown into plain CommonMark."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from refusals.catalog import prose
from refusals.diagnostics import visible

CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")

# The look-ahead only makes it quick.
_ACTIVE = re.compile(
    r"(?=[\\`*\[\]~<&_#>+=-])"
    r"(?:[\\`*\[\]~]|<(?=\S)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|#(?=#*$)|^[#>+=-])"
)
_DECORATED = re.compile(r"(`[^`]+`)|!?\[([^\]]+)\]\([^)]*\)|(\*\*?)([^\s*](?:[^*]*[^\s*])?)\3")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
# Group 1 is what may stay: an autolink, a line break, or a harmless pair of tags around plain text.
_ANGLE = re.compile(
    r"(<(?:https?://|mailto:)[^\s<>]+>|<[\w.+-]+@[\w-]+\.[\w.-]+>|<br ?/?>|\](?:\(|: *)<[^<>\n]*>"
    r"|<(kbd|sub|sup|b|i|em|strong|code|mark|var)>[^<]*</\2>|\\\\)|\\?<(?=[A-Za-z/!?])"
)
_PANEL = re.compile(r"""( *)(?:(?:!!!|\?\?\?\+?) +([\w-]+)[\w -]*?|===[!+]*)(?: +"(.*)")? *$""")
_TITLED = re.compile(r'( *)((?:```+|~~~+) ?[\w+-]*) .*?\btitle="([^"]+)"')
_ITEM = re.compile(r" *(?:[-*+:]|\d+[.)]|\[\^[^\]]+\]:) +")
_ATTRIBUTES = re.compile(r"(?:(?<=\))|(?<=\S) +(?=\{[^}\n]*\}$))\{:? *(?:[.#][\w-]|\w+=)[^}\n]*\}", re.MULTILINE)


def one_line(text: str) -> str:
    return visible(" ".join(filter(None, map(str.strip, text.split("\n")))))


def escaped(text: str) -> str:
    """One line that reads as written."""
    return _inert(one_line(text))


def _inert(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _ACTIVE.sub(r"\\\g<0>", text))


@lru_cache(maxsize=256)
def sentence(text: str) -> str:
    """Like `escaped`, except that `code` stays code."""
    parts = CODE_SPAN.split(one_line(text))
    return "".join(f"`{part}`" if odd % 2 else _inert(part) for odd, part in enumerate(parts))


def heading_words(markdown: str) -> str:
    """A Markdown heading as text for `sentence`: its words and its code, without links or emphasis."""
    while (bare := _DECORATED.sub(lambda found: found[1] or found[2] or found[4], markdown)) != markdown:
        markdown = bare
    return markdown


def code(text: str) -> str:
    text = one_line(text)
    if "`" not in text:
        return f"`{text}`"
    ticks = "`" * (_longest_run(text) + 1)
    return f"{ticks} {text} {ticks}"


def fenced(text: str, language: str = "text") -> str:
    ticks = "`" * max(3, _longest_run(text) + 1)
    return "\n".join((ticks + language, text.removesuffix("\n"), ticks))


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text))) if "`" in text else 0


def listed(items: Sequence[str], *, ordered: bool = False) -> str:
    """A list that CommonMark and Python-Markdown read alike. One item needs no bullet."""
    if len(items) == 1 and not ordered:
        return items[0]
    if not any("\n" in item for item in items):
        return "\n".join(f"{number}. {item}" if ordered else f"- {item}" for number, item in enumerate(items, 1))
    out = []
    for number, item in enumerate(items, 1):
        marker = (f"{number}." if ordered else "-").ljust(3) + " "
        out.append(marker + re.sub(r"\n(?=[^\n])", "\n    ", item))
    return "\n\n".join(out)


def in_prose(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to what is not code, whether fenced, indented or inline."""
    if "    " not in text and "\t" not in text:
        return prose.outside_code(text, change)
    return "".join(run if is_code else prose.outside_code(run, change) for run, is_code in _runs(text))


def _runs(text: str) -> Iterator[tuple[str, bool]]:
    """Splits around indented code, which stands four columns inside its list item or panel."""
    margins, run, in_code, may_start = [0], "", False, True
    for line, in_fence in prose.lines(text):
        wide, is_code = line.expandtabs(4).rstrip(), in_code and not in_fence
        if wide and not in_fence:
            indent = len(wide) - len(wide.lstrip())
            margins = [margin for margin in margins if margin <= indent]
            is_code = indent >= margins[-1] + 4 and (may_start or in_code)
            if not is_code and (item := _ITEM.match(wide)):
                margins.append(item.end())
            elif not is_code and _opens_panel(wide):
                margins.append(indent + 4)
        if is_code != in_code:
            yield run, in_code
            run, in_code = "", is_code
        run += line
        may_start = not wide
    yield run, in_code


def without_html(text: str, bracket: str = "&lt;") -> str:
    """Markdown in which a bare <id> or a <script> is text. Python-Markdown needs the default `bracket`."""
    return in_prose(text, lambda stretch: _ANGLE.sub(lambda found: found[1] or bracket, stretch))


def _opens_panel(line: str) -> re.Match[str] | None:
    found = _PANEL.match(line)
    return found if found and (found[2] or found[3]) else None


def flattened(text: str) -> str:
    """Admonitions become quotations, tabs become labelled stretches, and attribute lists go."""
    if 'title="' in text:
        text = "".join(_captioned(text))
    if "{" in text:
        text = in_prose(text, lambda stretch: _ATTRIBUTES.sub("", stretch))
    return _without_panels(text, 8) if re.search(r"!!!|\?\?\?|===", text) else text


def _captioned(text: str) -> Iterator[str]:
    """A fence's title becomes a line above it."""
    was_fenced = False
    for line, in_fence in prose.lines(text):
        if in_fence and not was_fenced and (titled := _TITLED.match(line)):
            line = f"{titled[1]}{escaped(titled[3])}:\n\n{titled[1]}{titled[2]}\n"
        was_fenced = in_fence
        yield line


def _without_panels(text: str, depth: int) -> str:
    lines, out, position = list(prose.lines(text)), [], 0
    while position < len(lines):
        line, in_fence = lines[position]
        position += 1
        if in_fence or not depth or not (panel := _opens_panel(line.rstrip())):
            out.append(line)
            continue
        margin, inside = re.compile(rf"{panel[1]}(?:    |\t)|[ \t]*(?=\n)"), []
        while position < len(lines) and (found := margin.match(lines[position][0])):
            inside.append(lines[position][0][found.end() :])
            position += 1
        label = ": ".join(dict.fromkeys(filter(None, [(panel[2] or "").capitalize(), panel[3]])))
        body = f"**{label}**\n\n" + _without_panels("".join(inside).strip("\n"), depth - 1)
        lead = panel[1] + ("> " if panel[2] else "")
        out += [(lead + row if row else lead.rstrip()) + "\n" for row in body.rstrip("\n").split("\n")] + ["\n"]
    return "".join(out).rstrip("\n")
