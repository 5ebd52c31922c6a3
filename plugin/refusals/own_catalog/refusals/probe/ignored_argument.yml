title: The tool accepts an argument that it does not know
contains: was ignored
why: >-
  `refusals probe` added a made-up key to a call that works, and the call succeeded without mentioning it. An agent that
  misspells `dry_run` or a filter takes that silence for consent.
fix: Make the tool refuse unknown keys and name the legal ones, and give that refusal an entry.
landed: The bent calls were sent, each in a sandbox of its own, and no entry was written.
see: [refusal.undeclared_argument]
files:
  catalog/catalog.yml: |
    executors:
      tool: {uses: python, target: tool, code_at: json.code}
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
