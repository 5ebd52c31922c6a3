title: A 403 with a JSON-RPC error in it is on the channel protocol too
code: null
channel: protocol
contains: No exports.
before: {tool: export}
after: {tool: export, as: admin}
