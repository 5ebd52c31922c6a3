title: The answer would be too large
status: 422
message: You asked for {count} runs of task {task}, and one answer holds at most {limit}.
why: A list that is cut short in silence looks complete, and leads to wrong totals.
fix:
  - Ask for the `latest` {limit} or fewer, or for an `outcome` with that few runs.
  - If you only need totals, read them from `by_outcome`.
landed: nothing
retry: after_fix
does_not_mean: The history is unavailable, or the task is failing.
fields:
  count: How many runs you asked for.
  limit: The most that one answer holds.
  by_outcome: How many of those runs had each outcome.
see: [topic.tasks#history]
tags: [tasks, limits]
examples:
  - title: Find the failures in a year of daily runs
    before: {tool: list_runs, args: {task: T-1}}
    after:
      tool: list_runs
      args: {task: T-1, outcome: failed}
      expect: {json: {matching: 4}, that: "length(json.runs) == `4`"}
