title: The filter for listing or deleting documents is not valid
contains: is not filterable
why: A filter must parse, and can use only the attributes in `filterableAttributes`. Most faults get a 400, but a deletion checks the attributes only when its [task](topic.tasks) runs.
fix:
  - Correct the spelling or the syntax at the position that the message gives. Before you delete, see what the filter matches with `POST /indexes/{uid}/documents/fetch`.
  - If the attribute is right, add it to `filterableAttributes`. Send the present names too, because the list is replaced.
landed: nothing
given: genre_filter
before: {request: POST /indexes/books/documents/delete, json: {filter: year < 1850}}
after:
  - {request: PATCH /indexes/books/settings, json: {filterableAttributes: [genre, year]}}
  - {request: POST /indexes/books/documents/fetch, json: {filter: year < 1850}, expect: {json: {total: 1}}}
  - {request: POST /indexes/books/documents/delete, json: {filter: year < 1850}, expect: {json: {details: {deletedDocuments: 1}}}}
