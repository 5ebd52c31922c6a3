title: The fix sends something that the MCP server does not declare
why: >-
  Many MCP servers silently ignore an unknown argument, so a misspelt fix succeeds but does something else. For that
  reason, `after` may use only tools that the server lists, and only arguments that their schemas declare, at any depth.
fix: Use the declared name. If the tool really accepts any key, declare that in its schema with `additionalProperties`.
landed: The calls were sent, and the server accepted the last one.
does_not_mean: That the server refused the call. It accepted the call, and that is the danger.
see: [refusal.unlisted_tool, refusal.ignored_argument]
executor: mcp
files:
  catalog/refusals/no_note.yml: |
    title: No such note
    contains: No note is called
    before: {tool: read_note, args: {name: hello}}
    after: {tool: read_note, args: {name: welcome, limit: 1}}
before:
  run: refusals verify
  expect:
    contains: does not declare the argument "limit"
after:
  files:
    catalog/refusals/no_note.yml: |
      title: No such note
      contains: No note is called
      before: {tool: read_note, args: {name: hello}}
      after: {tool: read_note, args: {name: welcome, lines: 1}}
