title: The task status is unknown
status: 400
contains: is not a valid task status
why: An unknown status is refused, so that a typo does not look like an empty list.
fix: Use `enqueued`, `processing`, `succeeded`, `failed` or `canceled`.
given: empty_index
before: {request: GET /tasks, query: {statuses: done}}
after: {request: GET /tasks, query: {statuses: succeeded}, expect: {json: {total: 1}}}
