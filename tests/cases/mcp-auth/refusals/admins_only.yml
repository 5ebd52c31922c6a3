title: A tool that only one role's list has
code: null
channel: protocol
message: Admins only.
before: {tool: audit}
after: {tool: audit, as: admin}
