title: A saved value keeps its type, and no readback means no claim
x-checked: [refused, code, after, guards]
executor: async
landed: nothing
before: {tool: post, args: {amount: 1, version: 7}, save: {now: json.current}}
after: {tool: post, args: {amount: 1, version: "${now}"}}
