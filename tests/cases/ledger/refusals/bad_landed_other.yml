title: What landed is not what the entry says
x-fails: landed_untrue
code: too_much
landed: The amount was kept.
before: {tool: post, args: {amount: 101}}
readback: {tool: listing, expect: {json: [101]}}
after: {tool: post, args: {amount: 1}}
