title: Two executors agree
executor: [module, async]
code: too_much
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: {amount: 1}}
