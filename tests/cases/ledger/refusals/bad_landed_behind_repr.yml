title: A short repr does not hide what landed
x-fails: landed_untrue
code: too_much
landed: nothing
retry: never
before: {tool: post, args: {amount: 101, keep_anyway: true}}
readback: {tool: Book}
