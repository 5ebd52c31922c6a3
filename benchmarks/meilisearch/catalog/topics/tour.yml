title: A tour of the API
calls:
  - request: POST /keys
    json:
      uid: 6062abda-a5aa-4414-ac91-ecd7944c0f8d
      name: Shop
      description: Searches the books
      actions: [search]
      indexes: [books]
      expiresAt: "2099-01-01T00:00:00Z"
    save: {search_key: json.key, key_uid: json.uid}
  - request: GET /keys/${key_uid}
  - request: GET /keys
    query: {offset: 0, limit: 10}
  - request: GET /tasks
    query:
      uids: 0
      indexUids: books
      statuses: succeeded
      types: indexCreation
      limit: 10
      from: 5
      afterEnqueuedAt: "2020-01-01"
      beforeFinishedAt: "2099-01-01"
  - request: POST /indexes
    json: {uid: books, primaryKey: id}
  - request: GET /indexes
    query: {offset: 0, limit: 10}
  - request: PATCH /indexes/books/settings
    json:
      displayedAttributes: ["*"]
      searchableAttributes: [title]
      filterableAttributes: [genre]
      sortableAttributes: [year]
      rankingRules: [words, sort]
      stopWords: [the]
      synonyms: {novel: [book]}
      distinctAttribute: title
      typoTolerance: {enabled: true}
      faceting: {maxValuesPerFacet: 10}
      pagination: {maxTotalHits: 100}
  - request: POST /indexes/books/documents
    json: [{id: 1, title: Emma, genre: romance, year: 1815}]
  - request: GET /indexes/books/documents/1
  - request: POST /indexes/books/documents/fetch
    json: {offset: 0, limit: 10, fields: [title], filter: genre = romance}
  - request: POST /indexes/books/search
    json:
      q: emma
      offset: 0
      limit: 10
      filter: genre = romance
      sort: ["year:asc"]
      facets: [genre]
      attributesToRetrieve: [title]
      attributesToHighlight: [title]
      attributesToCrop: [title]
      cropLength: 5
      showMatchesPosition: true
      matchingStrategy: all
  - request: POST /indexes/books/facet-search
    json: {facetName: genre, facetQuery: rom}
