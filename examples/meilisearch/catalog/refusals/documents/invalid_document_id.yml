title: A document's id has a forbidden character
status: 202
contains: A document identifier can be of type integer or string
why: An id has to fit in a URL, so a path, an email address or a decimal number cannot be one.
fix: Use an integer, or a string of ASCII letters, digits, `-` and `_`. Keep the original value in another field.
landed: nothing
given: books
before: {request: POST /indexes/books/documents, json: [{id: scott/ivanhoe}]}
after: {request: POST /indexes/books/documents, json: [{id: scott-ivanhoe, path: scott/ivanhoe}]}
