title: An undeclared argument behind a $ref
x-fails: undeclared_argument
message: No vendor.
before: {tool: find, args: {id: V9}}
after: {tool: find, args: {id: V1, edits: [{old: a}, {odl: b}]}}
