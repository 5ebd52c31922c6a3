"""What the readers of Python and of JavaScript share: a call that they found, and the modules that calls go to."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from refusals.model.diagnostics import Location


class SourceCall(NamedTuple):
    """A call that makes a refusal."""

    # `refuse` takes an entry's name. The other two call a function of a module generated in that language.
    kind: Literal["refuse", "python", "typescript"]
    name: str
    where: Location
    # The name and the place of each value that is written in the call.
    values: Mapping[str, Location]
    # Whether it may pass others, as with **values.
    may_have_more: bool


class GeneratedModules:
    """The generated modules among the searched files. It tells whether an import names one of them."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._paths = [Path(os.path.abspath(file)).with_suffix("") for file in files]
        # The package that a generated __init__.py makes is imported by its folder's name.
        self._paths += [path.parent for path in self._paths if path.name in ("__init__", "index")]

    def has(self, path_without_suffix: Path) -> bool:
        """Tell whether one is at this path."""
        return Path(os.path.abspath(path_without_suffix)) in self._paths

    def has_ending(self, parts: Sequence[str]) -> bool:
        """Tell whether the path of one ends in these parts. We do not know where an absolute import starts."""
        return any(path.parts[-len(parts) :] == tuple(parts) for path in self._paths)

    def may_be_used_in(self, text: str) -> bool:
        """Tell, without parsing it, whether this source could import one."""
        return any(path.name in text for path in self._paths)
