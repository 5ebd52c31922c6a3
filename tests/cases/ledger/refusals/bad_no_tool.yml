title: A mistyped tool is no refusal
x-fails: call_broken
code: null
contains: pots
before: {tool: pots}
after: {tool: post, args: {amount: 1}}
