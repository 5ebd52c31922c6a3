title: A readback with no expect shows nothing
x-fails: landed_untrue
code: too_much
landed: The amount was kept.
before: {tool: post, args: {amount: 101}}
readback: {tool: listing}
after: {tool: post, args: {amount: 1}}
