title: isError is not the protocol error that the entry states
x-fails: wrong_status
channel: protocol
message: No vendor.
before: {tool: find, args: {id: V9}}
after: {tool: find, args: {id: V1}}
