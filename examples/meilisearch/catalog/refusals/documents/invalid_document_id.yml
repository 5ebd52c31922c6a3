title: A document's id has a forbidden character
status: 202
contains: A document identifier can be of type integer or string
why: An id has to fit in a URL, so a path, an email address or a decimal number cannot be one.
fix: Use an integer, or a string of ASCII letters, digits, `-` and `_`. Keep the original value in another field. Keep the new ids distinct, because documents with the same id replace each other.
landed: No document was stored. If the index did not exist, it now does, and is empty.
before: {request: POST /indexes/books/documents, json: [{id: scott/ivanhoe}]}
readback: {request: GET /indexes/books/stats, expect: {json: {numberOfDocuments: 0}}}
after: {request: POST /indexes/books/documents, json: [{id: scott-ivanhoe, path: scott/ivanhoe}]}
