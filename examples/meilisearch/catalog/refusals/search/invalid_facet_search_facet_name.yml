title: A facet search names an attribute that is not a facet
status: 400
contains: is not facet-searchable
why: A facet search looks through the values of one attribute in `filterableAttributes`.
fix: Give `facetName` the name of one filterable attribute, as a string. If the name is right, [make it filterable](refusal.invalid_search_facets).
given: genre_filter
before: {request: POST /indexes/books/facet-search, json: {facetName: genres, facetQuery: hor}}
after: {request: POST /indexes/books/facet-search, json: {facetName: genre, facetQuery: hor}, expect: {json: {facetHits: [{value: horror}]}}}
