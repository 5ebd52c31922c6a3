title: An absent member is not null
x-fails: expect_failed
code: too_much
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: [1], expect: {json: {error: null}}}
