title: The date in a task filter cannot be read
status: 400
contains: is an invalid date-time
why: Only year-first dates are read, because 01/02 is a different day in different countries.
fix: Write `YYYY-MM-DD`, or a full RFC 3339 time with its zone. In a URL, the `+` of a zone is `%2B`.
given: empty_index
before: {request: GET /tasks, query: {afterEnqueuedAt: 01/02/2020}}
after: {request: GET /tasks, query: {afterEnqueuedAt: 2020-02-01}, expect: {json: {total: 1}}}
