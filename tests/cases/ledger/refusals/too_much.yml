title: A status that no HTTP reply shows is not claimed
x-checked: [refused, code, message, fields, landed, after, expect]
status: 422
message: "{amount} is over the limit."
fields: {most: Found at any depth.}
landed: NOTHING!
before: {tool: post, args: {amount: 101}}
after: {tool: post, args: [1], expect: {json: {version: 1}}}
