"""An MkDocs hook that keeps the addresses of the manual's former pages working."""

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

# A former page, with the page and the section that have its subject.
MOVED = {
    "claims": ("verifying", "the-claims"),
    "coverage": ("review", "coverage"),
    "database": ("services", "database"),
    "falsification": ("verifying", "falsification"),
    "generate": ("runtime", "generate"),
    "guide": ("agents", "guide"),
    "jobs": ("services", "jobs"),
    "lint": ("writing", "lint"),
    "logins": ("services", "logins"),
    "probe": ("drafting", "probe"),
    "speed": ("limits", "speed"),
    "traffic": ("drafting", "traffic"),
    "uploads": ("services", "uploads"),
    "web-frameworks": ("runtime", "web-frameworks"),
}

# The script keeps the reader's fragment if it names a section of the new page.
_REDIRECT = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Moved</title>
<meta name="robots" content="noindex">
<script>
  const moveTo = (section) => location.replace("../{page}/#" + section);
  const wanted = location.hash.slice(1);
  fetch("../{page}/")
    .then((response) => response.text())
    .then((html) => moveTo(wanted && html.includes(` id="${{wanted}}"`) ? wanted : "{section}"))
    .catch(() => moveTo("{section}"));
</script>
<noscript><meta http-equiv="refresh" content="0; url=../{page}/#{section}"></noscript>
<a href="../{page}/#{section}">This page has moved.</a>
</html>
"""


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Add a redirect for each former page, and a link in place of each of its Markdown versions."""
    for former, (page, section) in MOVED.items():
        note = f"# Moved\n\nThis page is now [a part of another]({config.site_url}manual/{page}.md#{section}).\n"
        contents = {
            f"manual/{former}/index.html": _REDIRECT.format(page=page, section=section),
            f"manual/{former}/index.md": note,
            f"manual/{former}.md": note,
        }
        for path, content in contents.items():
            # With a source name that ends in .md, MkDocs would render the file as a page.
            file = File.generated(config, f"{path}.moved", content=content.encode())
            file.dest_uri = path
            files.append(file)
