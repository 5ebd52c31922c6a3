title: The task never existed
code: task_not_here
status: 404
message: Task {task} is not here. No conversation has ever had a task with that id.
why: Ids are given out when a task is set up, and cannot be worked out from its title.
fix: Resend with its id from `list_tasks`. If it is not listed, ask your user before you set it up.
landed: nothing
retry: after_fix
does_not_mean: No task has that title, here or elsewhere.
fields:
  scheduled_here: The ids of the tasks that are scheduled in this conversation.
see: [topic.tasks#not-here]
tags: [tasks, not-found]
examples:
  - title: Guess an id from a title
    before: {tool: get_task, args: {task: bank-feed}}
    after:
      - {tool: list_tasks, save: {task: "json.tasks[0].task"}}
      - {tool: get_task, args: {task: "${task}"}, expect: {json: {title: Reconcile the bank feed}}}
