title: A code is never matched by substring
x-fails: wrong_code
code: too
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: {amount: 1}}
