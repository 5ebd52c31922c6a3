title: The request has no bearer token
status: 401
message: The Authorization header is missing. It must use the bearer authorization method.
why: Once the server has a master key, every route of the API but `/health` needs a key. Only the `Bearer` scheme is read, and only with a capital B.
fix: "Send the key as `Authorization: Bearer KEY`."
given: [books, search_key]
examples:
  - title: There is no header
    before: {request: POST /indexes/books/search, as: anonymous, json: {q: emma}}
    after: {request: POST /indexes/books/search, as: shop, json: {q: emma}, expect: {json: {hits: [{id: 1}]}}}
  - title: The key is sent as a password
    before: {request: POST /indexes/books/search, basic_auth: "shop:${search_key}", json: {q: emma}}
    after: {request: POST /indexes/books/search, as: shop, json: {q: emma}, expect: {json: {hits: [{id: 1}]}}}
