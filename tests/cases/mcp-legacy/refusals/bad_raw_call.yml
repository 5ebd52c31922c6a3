title: tools/call is a call of the tool
x-fails: locked_tool
message: No vendor.
locks: find
before: {tool: find, args: {id: V9}}
after: {method: tools/call, args: {name: find, arguments: {id: V1}}}
