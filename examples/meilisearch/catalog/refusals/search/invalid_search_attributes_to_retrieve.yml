title: The attributes to return are not a list
status: 400
contains: "Invalid value type at `.attributesToRetrieve`"
why: Names with commas between them work only in the query string of a GET. A JSON body takes an array.
fix: Send an array of names.
given: books
before: {request: POST /indexes/books/search, json: {attributesToRetrieve: "id,title"}}
after: {request: POST /indexes/books/search, json: {attributesToRetrieve: [id, title]}, expect: {lacks: genre}}
