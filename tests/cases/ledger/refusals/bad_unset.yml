title: A variable of the environment is not set
x-fails: unset_variable
code: too_much
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: ["${env.NO_SUCH_AMOUNT}"]}
