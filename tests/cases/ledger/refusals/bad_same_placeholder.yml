title: A placeholder stands for the same text each time
x-fails: wrong_words
code: stale
message: The ledger is at {n}, not {n}.
before: {tool: post, args: {amount: 1, version: 7}}
after: {tool: post, args: {amount: 1}}
