title: An index is in a swap request twice
status: 400
contains: Indexes must be declared only once during a swap
why: All pairs of one request are swapped at the same moment, so an index in two places would have no clear result.
fix: Name each index once. To rotate three indexes, send two requests.
landed: nothing
given: books
setup: [{request: POST /indexes, json: {uid: new}}, {request: POST /indexes, json: {uid: old}}]
before: {request: POST /swap-indexes, json: [{indexes: [books, old]}, {indexes: [books, new]}]}
after:
  - {request: POST /swap-indexes, json: [{indexes: [books, old]}]}
  - {request: POST /swap-indexes, json: [{indexes: [books, new]}]}
