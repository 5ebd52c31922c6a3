title: The task belongs to another conversation
code: task_not_here
status: 404
message: Task {task} is not here. It is scheduled in the conversation "{conversation}".
why: A task belongs to the conversation that set it up, and a lookup sees one conversation at a time.
fix: Resend with that `conversation`.
landed: nothing
retry: after_fix
does_not_mean: The task was lost. Setting it up again would make it run twice.
fields:
  conversation: The conversation that the task belongs to.
see: [topic.tasks#not-here, refusal.task_finished, refusal.task_unknown]
tags: [tasks, not-found]
examples:
  - title: Ask at month end about a task from the launch
    before:
      tool: get_task
      args: {task: T-3}
      save: {conversation: json.conversation}
    after:
      tool: get_task
      args: {task: T-3, conversation: "${conversation}"}
      expect: {json: {title: Count the pre-orders}}
