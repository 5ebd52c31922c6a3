title: A save finds nothing
x-fails: nothing_saved
code: too_much
before: {tool: post, args: {amount: 101}, save: {now: json.current}}
after: {tool: post, args: {amount: 1}}
