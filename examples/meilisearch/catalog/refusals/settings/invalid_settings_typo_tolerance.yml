title: Two typos would be allowed in shorter words than one
status: 202
contains: "`minWordSizeForTypos` setting is invalid"
why: "`oneTypo` may not exceed `twoTypos`, which is 9 by default. If you send only one of them, the [task](topic.tasks) compares it with the stored value of the other."
fix: Send both, with `twoTypos` at least as large as `oneTypo`.
landed: nothing
given: empty_index
before: {request: PATCH /indexes/books/settings/typo-tolerance, json: {minWordSizeForTypos: {oneTypo: 10}}}
readback: {request: GET /indexes/books/settings/typo-tolerance}
after: {request: PATCH /indexes/books/settings/typo-tolerance, json: {minWordSizeForTypos: {oneTypo: 10, twoTypos: 14}}}
