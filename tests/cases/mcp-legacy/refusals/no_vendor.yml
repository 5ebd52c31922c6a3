title: A tool on the last page, with arguments that the schema allows
x-checked: [refused, message, after, arguments]
message: No vendor.
before: {tool: find, args: {id: V9}}
after: {tool: find, args: {id: V1, labels: {any: {thing: 1}}, edits: [{old: a}]}}
