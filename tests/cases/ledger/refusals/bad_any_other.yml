title: Any other code does not excuse the stated one
x-fails: wrong_code
code: stale
other_codes: any
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: {amount: 1}}
