"""Undoes what one example did to the files of a shared sandbox, so that the next cannot pass because of them."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from refusals.executors.cleanup import remove_tree


class ExampleFiles:
    """The files that one example has written or replaced in a sandbox folder.

    What the tool itself keeps there, such as a database, is left alone. Putting that back is the job of `reset`.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._created: list[Path] = []
        self._replaced: dict[Path, bytes] = {}

    def before_writing(self, path: Path) -> None:
        """Note a file that is about to be written, with the folders that will be made for it."""
        if path.is_file():
            if path not in self._replaced:
                self._replaced[path] = path.read_bytes()
            return
        outermost_new = path
        while not outermost_new.parent.exists():
            outermost_new = outermost_new.parent
        if not os.path.lexists(outermost_new):
            self._created.append(outermost_new)

    @contextlib.contextmanager
    def watching_a_command(self) -> Iterator[None]:
        """Note the files and folders that appear at the top of the sandbox during the block.

        Deeper ones are part of something older, such as a git repository, which removing them alone would damage.
        """
        earlier = self._top_level()
        try:
            yield
        finally:
            self._created += self._top_level() - earlier

    def undo(self) -> None:
        """Put back the files that were replaced, and remove those that were created."""
        for path, content in self._replaced.items():
            # The example may have put a link in its place.
            if os.path.realpath(path) == str(path):
                with contextlib.suppress(OSError):
                    path.write_bytes(content)
        for path in self._created:
            if os.path.realpath(path.parent) != str(path.parent):
                continue
            if path.is_dir() and not path.is_symlink():
                remove_tree(str(path))
            else:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _top_level(self) -> set[Path]:
        try:
            return set(self._folder.iterdir())
        except OSError:
            return set()
