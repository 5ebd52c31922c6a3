title: Two executors word it differently
x-fails: executors_disagree
executor: [module, reworded]
code: too_much
retry: never
before: {tool: post, args: {amount: 101}}
