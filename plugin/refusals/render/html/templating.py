"""Loads and renders the Jinja templates: ours, and the user's that override them."""

import traceback
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined, TemplateSyntaxError
from markupsafe import Markup, escape

from refusals.catalog import messages
from refusals.catalog.user_files import read_text, shown_path
from refusals.model.diagnostics import Location, Problem, error, visible
from refusals.render.code_blocks import http_status
from refusals.render.markdown.commonmark import CODE_SPAN, heading_words, one_line

_BUILT_IN_TEMPLATES = Path(__file__).with_name("templates")


class _UserTemplateLoader(FileSystemLoader):
    """Reads a template like any other file of the user's, so that a wrong encoding gives the usual diagnostic."""

    def __init__(self, folders: Sequence[Path]) -> None:
        # Jinja's own read is only used to find the file, and it never fails in Latin-1.
        super().__init__(folders, encoding="latin-1")

    def get_source(self, environment: Environment, template: str) -> Any:
        _, filename, is_up_to_date = super().get_source(environment, template)
        return read_text(filename, shown_path(Path(filename))), filename, is_up_to_date


class Templates:
    """The templates of one site. A file in `folders` takes the place of ours, and can extend it as `default/<name>`."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self.folders = folders
        built_in = FileSystemLoader(_BUILT_IN_TEMPLATES)
        self.environment = Environment(
            loader=ChoiceLoader([_UserTemplateLoader(folders), built_in, PrefixLoader({"default": built_in})]),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            undefined=StrictUndefined,
        )
        self.environment.filters |= {
            "sentence": sentence_html,
            "line": one_line,
            "message": message_pieces,
            "status": http_status,
            "heading_words": heading_words,
        }

    def render(self, name: str, **values: Any) -> str:
        """Render a template. Raises `Problem`, with the file and line, if one of the user's fails."""
        try:
            return visible(self.environment.get_template(name).render(values))
        except Problem:
            raise
        except Exception as failure:
            where = self._place_in_user_template(failure)
            if where is None:
                raise
            fix = "fix the template, or remove it to use the built-in one."
            raise Problem(error("invalid_value", where, f"this template fails: {failure}", fix)) from None

    def _place_in_user_template(self, failure: Exception) -> Location | None:
        """Return the innermost line of the traceback that is in one of the user's templates."""
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(failure.__traceback__)]
        if isinstance(failure, TemplateSyntaxError):
            places.append((failure.filename or "", failure.lineno))
        for file, line in reversed(places):
            if any(Path(file).is_relative_to(folder) for folder in self.folders):
                shown = shown_path(Path(file))
                return Location(shown, read_text(file, shown), line)
        return None


@lru_cache(maxsize=256)
def sentence_html(text: str) -> Markup:
    """Write plain text as one line of HTML, in which `code` is code."""
    html = Markup()
    # `split` puts the inside of each code span at an odd position.
    for position, part in enumerate(CODE_SPAN.split(one_line(text))):
        if position % 2:
            html += Markup(f"<code>{escape(part)}</code>")
        else:
            html += escape(part)
    return html


def message_pieces(template: str) -> list[tuple[str, str | None]]:
    """Return a message's literal pieces, each with the name of the placeholder after it. The last has None."""
    pieces, names = messages.split(template)
    return list(zip_longest(pieces, names))
