title: The entry names a tool that the MCP server does not list
contains: which the server does not list
why: >-
  A server also refuses a call to a misspelt tool, and a general `message` or `contains` may match that refusal by
  accident. Only `refusals verify` can detect this, because it needs the server's list of tools. In `before` this is a
  warning. In `unlocks` or `locks` it is an error, because the entry tells an agent about a tool that does not exist.
fix:
  - Correct the tool's name.
  - If `before` is about a hidden or unknown tool, ignore the rule for this entry.
landed: The example was run to its end.
see: [refusal.undeclared_argument, topic.reading#ignoring]
executor: mcp
files:
  catalog/refusals/no_note.yml: |
    title: No such note
    contains: note
    before: {tool: get_note, args: {name: hello}}
    after: {tool: read_note, args: {name: welcome}}
before: refusals verify --strict
after:
  files:
    catalog/refusals/no_note.yml: |
      title: No such note
      contains: note
      before: {tool: read_note, args: {name: hello}}
      after: {tool: read_note, args: {name: welcome}}
