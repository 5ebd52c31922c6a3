"""Finds an entry's file in the site's repository, for the link by which a reader edits it."""

import os
from pathlib import Path
from urllib.parse import quote


def path_from_docs_dir(entry_file: Path, docs_dir: Path) -> str | None:
    """Return the path that follows the site's `edit_uri`, quoted for a URL. Both arguments are absolute."""
    # An installed package, or a file on another drive, is not in the site's repository.
    if "site-packages" in entry_file.parts or entry_file.anchor != docs_dir.anchor:
        return None
    relative_path = os.path.relpath(os.path.realpath(entry_file.parent), os.path.realpath(docs_dir))
    return quote(Path(relative_path, entry_file.name).as_posix())
