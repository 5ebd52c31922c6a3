title: The CSV delimiter is not one character
status: 400
contains: "Invalid value in parameter `csvDelimiter`"
why: The parameter is the character itself. It has no names and no backslash escapes.
fix: Send one ASCII character, URL-encoded. A tab is `%09`.
landed: nothing
given: books
before: {request: POST /indexes/books/documents, query: {csvDelimiter: semicolon}, headers: {Content-Type: text/csv}, body: "id;title\n3;Kim\n"}
after: {request: POST /indexes/books/documents, query: {csvDelimiter: ";"}, headers: {Content-Type: text/csv}, body: "id;title\n3;Kim\n"}
