title: The task has finished
code: task_not_here
kind: finding
status: 404
message: Task {task} is not here. It finished on {finished_on}, with the outcome "{outcome}".
why: A task leaves the schedule after its last run. Its runs are kept.
fix: Tell your user when and how it ended. `list_runs` has the history.
landed: nothing
retry: never
does_not_mean: The task was cancelled, or never ran.
fields:
  finished_on: The day of its last run.
  outcome: How that run ended, `ok` or `failed`.
see: [topic.tasks#not-here]
tags: [tasks, not-found]
examples:
  - title: Check on statements that have already gone out
    before: {tool: get_task, args: {task: T-2}}
    after:
      tool: list_runs
      args: {task: T-2}
      expect: {json: {runs: [{day: 2026-03-02, outcome: ok}]}}
