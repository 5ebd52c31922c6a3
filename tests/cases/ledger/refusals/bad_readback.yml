title: The readback is refused
x-fails: setup_failed
code: too_much
landed: nothing
before: {tool: post, args: {amount: 101}}
readback: {tool: lazily}
after: {tool: post, args: {amount: 1}}
