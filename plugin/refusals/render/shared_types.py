"""Writes the page at a path that several type URIs share, such as `problems#a` and `problems#b`.

It lists their entries, each under the anchor that its type names.
"""

from collections.abc import Iterator, Sequence

from refusals.catalog.model import Refusal
from refusals.catalog.paths import MARKDOWN_ENDINGS, page_path, type_fragment
from refusals.render.html.templating import Templates
from refusals.render.markdown.commonmark import code, escape_text
from refusals.render.outline import summary_line
from refusals.render.site_urls import Urls, markdown_path, relative

_TITLE = "Problem types"


def file_paths(path: str) -> list[str]:
    """Return the page's HTML file, and then its Markdown versions."""
    if path.endswith(".html"):
        return [path]
    return [f"{path}/index.html", *(path + ending for ending in MARKDOWN_ENDINGS)]


def files(path: str, refusals: Sequence[Refusal], templates: Templates, urls: Urls) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the content of each of the page's files."""
    html_file, *markdown_files = file_paths(path)
    yield html_file, _html(html_file, refusals, templates, urls).encode()
    for file in markdown_files:
        yield file, _markdown(file, refusals, urls).encode()


def _html(file: str, refusals: Sequence[Refusal], templates: Templates, urls: Urls) -> str:
    return templates.render(
        "shared_types.html",
        title=_TITLE,
        refusals=refusals,
        type_fragment=type_fragment,
        summary_line=summary_line,
        href=lambda refusal: relative(f"{page_path(refusal)}/{urls.index_file}", file),
    )


def _markdown(file: str, refusals: Sequence[Refusal], urls: Urls) -> str:
    lines = [f"# {_TITLE}", ""]
    for refusal in refusals:
        link = f"[{escape_text(refusal.title)}]({urls.link_to(markdown_path(refusal), file)})"
        lines.append(f"- {code(refusal.type or '')}: {link}, {code(refusal.id)}")
    return "\n".join(lines) + "\n"
