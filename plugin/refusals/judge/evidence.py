"""What one run of a refusal's example has shown. The checks of `claims` read this, and nothing else."""

from typing import NamedTuple

from msgspec import Struct

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, Example, Refusal
from refusals.model.calls import Reply, Step


class Sent(NamedTuple):
    """A step as it was sent, and the last reply to it."""

    step: Step
    reply: Reply


class Readback(NamedTuple):
    """A readback step, and what it answered on each side of the refused call. `before` is None if it was not sent.

    `sees_the_operation` is true if it answered differently once the right call had succeeded.
    """

    step: Step
    before: Reply | None
    after: Reply
    sees_the_operation: bool = False


class Evidence(Struct, kw_only=True):
    """`ExampleRun` fills this in as the example goes on, and `recorded` makes it from a recording."""

    catalog: CatalogModel
    entry: Refusal
    example: Example
    config: ExecutorConfig
    before: Sent
    readback: Readback | None = None
    # The steps of `after`, all of which have succeeded.
    after: list[Sent] = []
    # Every tool that the server listed at some point of the run. None if it was not asked, or lists none.
    listed_tools: set[str] | None = None

    @property
    def reply(self) -> Reply:
        """The refusal itself: the reply to `before`."""
        return self.before.reply
