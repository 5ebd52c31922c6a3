title: The tool refuses with no message
contains: is refused with no explanation
why: >-
  With only a status or an exit code, the caller must guess what was wrong. `probe` looks for this in the replies to the
  calls that it changed. `refusals audit` grades the replies of the catalog's own examples.
fix: Make the tool say what was wrong and what to do.
landed: The changed calls were sent, and no entry was written.
see: [refusal.empty_answer]
files:
  catalog/catalog.yml: |
    executors:
      tool: {uses: python, target: tool, refuses_with: ValueError, disposable: true}
  catalog/refusals/bad_arguments.yml: |
    title: The arguments are wrong
    code: null
    message: Send name, as text, and nothing else.
    before: {tool: greet, args: {nme: Ada}}
    after: {tool: greet, args: {name: Ada}}
  tool.py: |
    def greet(**args):
        if not args:
            raise ValueError
        if list(args) != ["name"] or not isinstance(args["name"], str):
            raise ValueError("Send name, as text, and nothing else.")
        return "Hello."
before: refusals probe --strict
after:
  files:
    tool.py: |
      def greet(**args):
          if list(args) != ["name"] or not isinstance(args["name"], str):
              raise ValueError("Send name, as text, and nothing else.")
          return "Hello."
  run: refusals probe --strict
