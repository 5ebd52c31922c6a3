title: Documents cannot be deleted by this filter
status: 202
contains: is not filterable
why: A filter can use only the attributes in `filterableAttributes`. For a deletion, that is checked when the [task](topic.tasks) runs.
fix: Make the attribute filterable, and send the deletion again.
landed: nothing
given: books
before: {request: POST /indexes/books/documents/delete, json: {filter: year < 1850}}
after:
  - {request: PATCH /indexes/books/settings, json: {filterableAttributes: [year]}}
  - {request: POST /indexes/books/documents/delete, json: {filter: year < 1850}, expect: {json: {details: {deletedDocuments: 1}}}}
