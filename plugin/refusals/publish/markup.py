"""The Jinja environment of our templates, and of a user's that override them."""

import traceback
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined, TemplateSyntaxError
from markupsafe import Markup, escape

from refusals.catalog import messages
from refusals.diagnostics import Location, Problem, error, visible
from refusals.files import read_text, shown_path
from refusals.publish.commonmark import CODE_SPAN, heading_words, one_line
from refusals.publish.listings import http_status

_OURS = Path(__file__).with_name("templates")


class _UserLoader(FileSystemLoader):
    def get_source(self, environment: Environment, template: str) -> Any:
        """Reads a template as any other file of the user's, whatever its encoding."""
        _, filename, fresh = super().get_source(environment, template)
        return read_text(filename, shown_path(Path(filename))), filename, fresh


class Templates:
    """A file in `folders` takes the place of ours, which it can extend as `default/<name>`."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        ours = FileSystemLoader(_OURS)
        self.folders = folders
        self.environment = Environment(
            loader=ChoiceLoader([_UserLoader(folders, encoding="latin-1"), ours, PrefixLoader({"default": ours})]),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            undefined=StrictUndefined,
        )
        self.environment.filters |= {"sentence": sentence, "line": one_line, "message": message, "status": http_status}
        self.environment.filters["heading_words"] = heading_words

    def render(self, name: str, **values: Any) -> str:
        try:
            return visible(self.environment.get_template(name).render(values))
        except Problem:
            raise
        except Exception as failure:
            places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(failure.__traceback__)]
            if isinstance(failure, TemplateSyntaxError):
                places.append((failure.filename or "", failure.lineno))
            for file, line in reversed(places):
                if any(Path(file).is_relative_to(folder) for folder in self.folders):
                    shown = shown_path(Path(file))
                    where = Location(shown, read_text(file, shown), line)
                    fix = "mend the template, or remove it to use the built-in one."
                    raise Problem(error("invalid_value", where, f"this template fails: {failure}", fix)) from None
            raise


@lru_cache(maxsize=256)
def sentence(text: str) -> Markup:
    """Plain text in which `code` is code."""
    return Markup(CODE_SPAN.sub(r"<code>\1</code>", str(escape(one_line(text)))))


def message(template: str) -> list[tuple[str, str | None]]:
    """A message's literal pieces, each with the placeholder that follows it."""
    pieces, names = messages.split(template)
    return list(zip(pieces, (*names, None), strict=True))
