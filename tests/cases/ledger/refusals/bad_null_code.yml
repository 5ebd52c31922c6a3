title: A null code checks nothing
x-fails: reason_unchecked
code: null
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: {amount: 1}}
