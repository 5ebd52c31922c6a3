title: Lists match in length
x-fails: expect_failed
code: too_much
before: {tool: post, args: {amount: 101}}
after: [{tool: post, args: [1]}, {tool: listing, expect: {json: []}}]
