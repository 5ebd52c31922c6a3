"""Tells indented code from the indented text of a list item, an admonition or a tab, as Python-Markdown does.

Where that depends on the site's extensions, a line counts as text, so that no link and no HTML goes unnoticed.
"""

import re

# Python-Markdown indents the content of every container by this much, however wide its marker is.
_STEP = 4
# A list item, a definition, a footnote, an admonition or a tab.
_CONTAINER_MARKER = re.compile(r" *(?:(?:[-*+:]|\d+[.)])(?: +|$)|\[\^[^\]]+\]:|!!!|\?\?\?|===)")


class IndentedCodeFinder:
    """Follows the lines of a text. Indented code stands four columns inside its list item, admonition or tab."""

    def __init__(self) -> None:
        # The column at which the content of the innermost open container starts.
        self._margin = 0
        self._in_code = False
        self._in_paragraph = False

    def read_line(self, line: str, in_fence: bool) -> bool:
        """Take the next line, and tell whether it is indented code."""
        line = line.expandtabs(_STEP).rstrip(" \r\n")
        if not line:
            self._in_paragraph = False
            return self._in_code
        indent = len(line) - len(line.lstrip(" "))
        level = indent - indent % _STEP
        # A paragraph may go on at any indentation. It leaves no container, and no code starts in its middle.
        starts_block = not self._in_paragraph and not in_fence
        self._in_code = starts_block and level > self._margin
        if self._in_code:
            return True
        if starts_block:
            self._margin = level
        self._open_containers(line, level)
        self._in_paragraph = not (starts_block and line.startswith("#"))
        return False

    def _open_containers(self, line: str, level: int) -> None:
        """One line may open several, as `- 1. text` does."""
        marker = _CONTAINER_MARKER.match(line)
        while marker:
            level += _STEP
            self._margin = max(self._margin, level)
            marker = _CONTAINER_MARKER.match(line, marker.end())
