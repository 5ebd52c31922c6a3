title: A search's filter is not valid
status: 400
why: A filter is parsed first. Then each attribute in it is looked up in `filterableAttributes`, which starts empty.
fix:
  - Correct the spelling or the syntax at the position that the message gives. A value with a space needs quotes.
  - If the attribute is right, add it to `filterableAttributes`, and wait for that [task](topic.tasks). Send the present names too, because the list is replaced.
given: genre_filter
examples:
  - title: The attribute is not in the settings
    contains: Attribute `year` is not filterable
    before: {request: POST /indexes/books/search, json: {filter: year < 1850}}
    after:
      - {request: PATCH /indexes/books/settings, json: {filterableAttributes: [genre, year]}}
      - {request: POST /indexes/books/search, json: {filter: year < 1850}, expect: {json: {hits: [{title: Emma}]}}}
  - title: A colon is used in place of an equals sign
    contains: Was expecting an operation
    before: {request: POST /indexes/books/search, json: {filter: "genre:horror"}}
    after: {request: POST /indexes/books/search, json: {filter: genre = horror}, expect: {json: {hits: [{title: Dracula}]}}}
