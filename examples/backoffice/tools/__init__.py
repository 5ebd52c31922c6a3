"""The tools, a module to each line of work. Importing a module registers its tools."""

from ..registry import TOOLS
from . import archive, charts, documents, expenses, journal, payables, refunds, tasks, version, workbooks

__all__ = [
    "TOOLS",
    "archive",
    "charts",
    "documents",
    "expenses",
    "journal",
    "payables",
    "refunds",
    "tasks",
    "version",
    "workbooks",
]
