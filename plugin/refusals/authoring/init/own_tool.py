"""The user's own server, as the options of `init` describe it."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from refusals.catalog.variables import split_command


class OwnTool(Struct, frozen=True, kw_only=True):
    """A server that speaks over stdio has a `command`, and one that listens on a port has `start`."""

    command: str | None = None
    start: str | None = None
    openapi: str | None = None
    disposable: bool = False

    @property
    def lacks_port(self) -> bool:
        """Whether it listens on a port that its command does not get from us."""
        return self.start is not None and "${port}" not in self.start

    def openapi_from(self, catalog_folder: Path) -> str | None:
        """Return `openapi` as catalog.yml has it. The user has named a file from the folder that they are in."""
        if self.openapi and os.path.isfile(self.openapi):
            return _path_from(catalog_folder, self.openapi)
        return self.openapi

    def notes(self, catalog_folder: Path) -> Iterator[str]:
        """Yield what may keep the server from starting."""
        for word in split_command(self.command or self.start or ""):
            if not os.path.isabs(word) and os.path.isfile(word):
                yield (
                    f"The server starts in an empty folder, where it will not find {word}. "
                    f"In catalog.yml, write ${{catalog}}/{_path_from(catalog_folder, word)} instead."
                )
        if self.lacks_port:
            yield (
                "The command has no ${port}, so the server gets its port in the environment variable PORT. "
                "If it does not read that, pass ${port} in `start`, or write its fixed port in `url`."
            )


def _path_from(folder: Path, path: str) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()
