title: The API key does not allow this call
status: 403
message: The provided API key is invalid.
why: A key is limited to its `actions`, its `indexes` and its expiry. The reply does not say which limit was hit, or whether the key exists.
fix: Send the `key` value, not the `uid`, of a key that has not expired and has the route's action on this index. A key that writes also needs `tasks.get`, to learn how its [task](topic.tasks) ended.
landed: nothing
does_not_mean: The key is useless for every call.
given: [books, search_key, write_key]
before: {request: POST /indexes/books/documents, as: shop, json: [{id: 3, title: Ivanhoe}]}
after:
  - {request: POST /indexes/books/documents, as: importer, json: [{id: 3, title: Ivanhoe}]}
  - {request: POST /indexes/books/search, as: shop, json: {q: ivanhoe}, expect: {json: {hits: [{id: 3}]}}}
