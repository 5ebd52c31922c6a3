title: The tool accepts an argument that it does not know
contains: was ignored
why: >-
  `refusals probe` added an invented key to a working call. The call succeeded, and the reply did not mention the key.
  An agent that misspells `dry_run` or a filter will believe that the tool applied it.
fix: Make the tool refuse unknown keys and list the valid ones. Then write an entry for that refusal.
landed: The changed calls were sent, each in a sandbox of its own, and no entry was written.
see: [refusal.undeclared_argument]
files:
  catalog/catalog.yml: |
    executors:
      tool: {uses: python, target: tool, code_at: json.code, disposable: true}
  catalog/refusals/bad_arguments.yml: |
    title: The arguments are wrong
    before: {tool: greet}
    after: {tool: greet, args: {name: Ada}}
  tool.py: |
    from refusals import Refused


    def greet(**args):
        if not isinstance(args.get("name"), str):
            raise Refused("bad_arguments", "Send name, as text, and nothing else.")
        return "Hello."
before: refusals probe --strict
after:
  files:
    tool.py: |
      from refusals import Refused


      def greet(**args):
          if list(args) != ["name"] or not isinstance(args["name"], str):
              raise Refused("bad_arguments", "Send name, as text, and nothing else.")
          return "Hello."
