title: Something lands with each refused send
x-fails: landed_untrue
code: too_much
landed: nothing
before: {tool: post, args: {amount: 101, keep_anyway: true}, repeat: 2}
after: {tool: post, args: {amount: 1}}
