title: The typo tolerance setting is not valid
contains: "`minWordSizeForTypos` setting is invalid"
why: "`oneTypo` may not exceed `twoTypos`, which is 9 by default. If you send only one of them, the [task](topic.tasks) compares it with the stored value of the other. Other faults get a 400 at once."
fix:
  - Send both, with `twoTypos` at least as large as `oneTypo` and at most 255.
  - If the message is about another field, correct its name or its type.
landed: No setting changed. If a task failed and the index did not exist, it now does, and is empty.
before: {request: PATCH /indexes/books/settings/typo-tolerance, json: {minWordSizeForTypos: {oneTypo: 10}}}
readback: {request: GET /indexes/books/settings/typo-tolerance, expect: {json: {minWordSizeForTypos: {oneTypo: 5, twoTypos: 9}}}}
after: {request: PATCH /indexes/books/settings/typo-tolerance, json: {minWordSizeForTypos: {oneTypo: 10, twoTypos: 14}}}
