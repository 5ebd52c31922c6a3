title: The distinct attribute is not one name
status: 400
contains: expected a string, but found an array
why: Results can be made distinct by only one attribute.
fix: Send the name as a JSON string, or `null` for none. On `/settings/distinct-attribute`, that string is the whole body.
landed: nothing
given: empty_index
before: {request: PATCH /indexes/books/settings, json: {distinctAttribute: [title]}}
readback: {request: GET /indexes/books/settings/distinct-attribute}
after: {request: PATCH /indexes/books/settings, json: {distinctAttribute: title}}
