title: A deletion by filter has no filter
status: 400
message: Missing field `filter`
why: This route does not take a missing filter to mean every document.
fix: Add a `filter`. Only if you mean to delete every document, use `DELETE /indexes/{uid}/documents`.
landed: nothing
does_not_mean: Every document was deleted.
given: genre_filter
before: {request: POST /indexes/books/documents/delete, json: {}}
after: {request: POST /indexes/books/documents/delete, json: {filter: genre = horror}}
