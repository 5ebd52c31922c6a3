"""Scheduled tasks. Each belongs to the conversation that set it up."""

from collections import Counter
from typing import Literal

from ..desk import Desk, Row
from ..registry import Count, tool
from ..words import refuse

MOST_RUNS = 50
EVERYONE = ("editor", "clerk", "support")


@tool("GET /tasks", *EVERYONE)
def list_tasks(desk: Desk, conversation: str | None = None) -> Row:
    """Lists the tasks that are scheduled in a conversation: this one, unless another is named."""
    conversation = desk.find("task", conversation=conversation)["conversation"] if conversation else desk.conversation
    sql = "SELECT task, title, schedule FROM task WHERE conversation = ? AND finished_on IS NULL"
    return {"conversation": conversation, "tasks": desk.rows(sql, conversation)}


def _ever(desk: Desk, task: str) -> Row:
    """The task, wherever it is and whether or not it has finished."""
    if rows := desk.rows("SELECT * FROM task WHERE task = ?", task):
        return rows[0]
    raise refuse("task_unknown", task=task, scheduled_here=[row["task"] for row in list_tasks(desk)["tasks"]])


@tool("GET /tasks/{task}", *EVERYONE)
def get_task(desk: Desk, task: str, conversation: str | None = None) -> Row:
    """Reads a task that is scheduled in a conversation: this one, unless another is named."""
    row = _ever(desk, task)
    if finished_on := row.pop("finished_on"):
        outcome = desk.column("SELECT outcome FROM run WHERE task = ? ORDER BY day DESC", task)[0]
        raise refuse("task_finished", task=task, finished_on=finished_on, outcome=outcome)
    if row["conversation"] != (conversation or desk.conversation):
        raise refuse("task_elsewhere", task=task, conversation=row["conversation"])
    return row


@tool("GET /tasks/{task}/runs", *EVERYONE)
def list_runs(
    desk: Desk, task: str, outcome: Literal["ok", "failed"] | None = None, latest: Count | None = None
) -> Row:
    """Lists a task's runs, newest first: all of them, those with one `outcome`, or the `latest` few."""
    _ever(desk, task)
    sql = "SELECT day, outcome FROM run WHERE task = ? AND outcome = coalesce(?, outcome) ORDER BY day DESC"
    matching = desk.rows(sql, task, outcome)
    runs = matching[:latest]
    if len(runs) > MOST_RUNS:
        by_outcome = dict(Counter(run["outcome"] for run in runs))
        raise refuse("result_too_large", task=task, count=len(runs), limit=MOST_RUNS, by_outcome=by_outcome)
    return {"task": task, "runs": runs, "matching": len(matching)}
