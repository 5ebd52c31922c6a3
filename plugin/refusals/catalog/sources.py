"""Finds the files that the globs in an executor's `sources` match."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path


def matching_files(pattern: str, folder: Path) -> Iterator[str]:
    """Yield the path of each file that a glob matches from `folder`. A folder stands for all the files in it."""
    if "\0" in pattern:
        return
    patterns = [pattern]
    if not pattern.endswith(("**", "**/*")):
        patterns.append(f"{pattern}/**")
    for expanded in patterns:
        for match in glob.iglob(expanded, root_dir=folder, recursive=True):
            path = os.path.join(folder, match)
            # Running a tool writes these, so watching them would run it again.
            if "__pycache__" not in match and os.path.isfile(path):
                yield path
