title: A further code that is not there
x-fails: wrong_code
code: too_much
other_codes: [stale]
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: {amount: 1}}
