title: The refusal does not name the guide
x-fails: expect_failed
executor: strict
code: too_much
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: {amount: 1}}
