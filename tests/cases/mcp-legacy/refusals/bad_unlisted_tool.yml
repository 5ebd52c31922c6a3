title: The fix calls a tool that works and is not listed
x-fails: undeclared_argument
message: No vendor.
before: {tool: find, args: {id: V9}}
after: {tool: hidden, args: {id: V1}}
