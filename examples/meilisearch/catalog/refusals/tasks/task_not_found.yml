title: No task has this uid
status: 404
message: Task `{uid}` not found.
why: Tasks are numbered from 0 across the whole server, and a finished one can be deleted from the history.
fix: Use the `taskUid` of the reply that accepted your write, or find the task with `GET /tasks`. If it was deleted, read the data to see whether the write worked.
does_not_mean: The write never happened.
given: empty_index
before: {request: GET /tasks/1}
after: {request: GET /tasks/0, expect: {json: {type: indexCreation}}}
