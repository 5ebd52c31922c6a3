title: The task type is unknown
status: 400
contains: is not a valid task type
why: A type is the noun in a task's `type` member, and not the name of a route or of a key's action.
fix: Take a type from the list in the message.
given: empty_index
before: {request: GET /tasks, query: {types: indexes.create}}
after: {request: GET /tasks, query: {types: indexCreation}, expect: {json: {total: 1}}}
