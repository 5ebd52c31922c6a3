title: Values cannot be counted for this attribute
status: 400
contains: Invalid facet distribution
why: Facets have no setting of their own. They are the attributes in `filterableAttributes`.
fix:
  - Send `facets` as an array, and check the spelling of each name.
  - If the name is right, add it to `filterableAttributes`, and wait for that [task](topic.tasks). Send the present names too, because the list is replaced.
given: books
before: {request: POST /indexes/books/search, json: {facets: [genre]}}
after:
  - {request: PATCH /indexes/books/settings, json: {filterableAttributes: [genre]}}
  - {request: POST /indexes/books/search, json: {facets: [genre]}, expect: {json: {facetDistribution: {genre: {horror: 1}}}}}
