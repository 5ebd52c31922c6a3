title: A 403 with a JSON-RPC error in it is on the channel http too
code: null
channel: http
contains: No exports.
before: {tool: export}
after: {tool: export, as: admin}
