title: A facet search names no facet
status: 400
message: Missing field `facetName`
why: A facet search covers one attribute, even if the index has only one facet.
fix: Add `facetName`.
does_not_mean: The index has no facets.
given: genre_filter
before: {request: POST /indexes/books/facet-search, json: {facetQuery: rom}}
after: {request: POST /indexes/books/facet-search, json: {facetName: genre, facetQuery: rom}, expect: {json: {facetHits: [{value: romance}]}}}
