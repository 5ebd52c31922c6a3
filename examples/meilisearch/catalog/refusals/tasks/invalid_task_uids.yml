title: A task uid is not a number
status: 400
contains: "Invalid value in parameter `uids"
why: "`uids` takes single numbers. It has no ranges."
fix: Write each number in `uids`, with commas and no spaces between them. The path `/tasks/{uid}` takes one number.
given: empty_index
before: {request: GET /tasks, query: {uids: 0-2}}
after: {request: GET /tasks, query: {uids: "0,1,2"}, expect: {json: {total: 1}}}
