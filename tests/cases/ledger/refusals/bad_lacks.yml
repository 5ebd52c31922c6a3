title: An expect on before counts too
x-fails: expect_failed
code: too_much
before: {tool: post, args: [101], expect: {lacks: limit}}
after: {tool: post, args: {amount: 1}}
