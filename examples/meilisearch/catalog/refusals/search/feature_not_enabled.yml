title: An experimental feature is switched off
status: 400
contains: requires enabling the `score details` experimental feature
why: Experimental features may change between versions, so each is off until someone opts in for the whole server.
fix: Switch it on with `PATCH /experimental-features`, or leave out the parameter that needs it.
given: books
before: {request: POST /indexes/books/search, json: {q: emma, showRankingScoreDetails: true}}
after:
  - {request: PATCH /experimental-features, json: {scoreDetails: true}}
  - {request: POST /indexes/books/search, json: {q: emma, showRankingScoreDetails: true}, expect: {contains: _rankingScoreDetails}}
