title: The task uids are not a list of numbers
status: 400
contains: "Invalid value in parameter `uids"
why: "`uids` takes single numbers. It has no ranges."
fix: Write each number, with commas between them.
given: empty_index
before: {request: GET /tasks, query: {uids: 0-2}}
after: {request: GET /tasks, query: {uids: "0,1,2"}, expect: {json: {total: 1}}}
