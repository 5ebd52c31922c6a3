"""The functions that our expressions have beyond those of JMESPath. Importing this imports jmespath."""

import re
from typing import Any

import jmespath
from jmespath import functions

from refusals.util.terminal_text import plain_text


class Functions(functions.Functions):
    """JMESPath finds each method by its name, `_func_<function>`."""

    @functions.signature({"types": []}, {"types": ["string"]})
    def _func_regex(self, text: Any, pattern: str) -> str | None:
        """Return group 1 of the first match, or None if there is no match or no text."""
        if not isinstance(text, str):
            return None
        try:
            found = re.search(pattern, plain_text(text), re.MULTILINE)
            return found[1] if found else None
        except (re.error, IndexError):
            # A pattern that is written in the expression has been checked. This one came from the reply.
            return None


OPTIONS = jmespath.Options(custom_functions=Functions())
