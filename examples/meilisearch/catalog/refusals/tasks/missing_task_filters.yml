title: Deleting or cancelling tasks needs a filter
status: 400
contains: Query parameters to filter the tasks to delete are missing
why: Without this rule, a forgotten parameter would erase the whole history of [tasks](topic.tasks).
fix: Add a filter such as `uids` or `statuses`. `GET /tasks` with the same filter shows which tasks it matches. Only if you mean every task, write `statuses=*`.
landed: nothing
given: empty_index
before: {request: DELETE /tasks}
readback: {request: GET /tasks}
after: {request: DELETE /tasks, query: {statuses: succeeded}, expect: {json: {details: {deletedTasks: 1}}}}
