title: A generator's body is run
code: too_much
before: {tool: lazily}
after: {tool: post, args: {amount: 1}}
