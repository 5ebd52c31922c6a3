title: message_at, and code_regex over code_at
executor: elsewhere
code: much
message: too_much
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: {amount: 1}}
