title: An expression that does not apply is not true
x-fails: expect_failed
code: too_much
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: [1], expect: {that: "length(json.absent) >= `0`"}}
