title: The tool has a refusal that no entry describes
contains: no entry describes the refusal
why: >-
  `refusals probe` changes working calls in small ways: it removes an argument, adds one, or changes a value or its
  type. Real callers make the same mistakes, and this mistake got a refusal that has no page.
fix: Run `refusals probe --write` to draft the entry from the real reply, then fill in its `why` and `fix`.
landed: The changed calls were sent, each in a sandbox of its own, and no entry was written.
does_not_mean: That the tool has a bug. It was right to refuse the call.
see: [refusal.undocumented_code]
files:
  tool.py: |
    from refusals import Refused


    def greet(**args):
        if list(args) != ["name"] or not isinstance(args["name"], str):
            raise Refused("bad_arguments", "Send name, as text, and nothing else.")
        return "Hello."
  catalog/catalog.yml: |
    executors:
      tool: {uses: python, target: tool, code_at: json.code, disposable: true}
  catalog/topics/greeting.yml: |
    title: Greeting someone
    calls: {tool: greet, args: {name: Ada}}
before: refusals probe --strict
after:
  files:
    catalog/refusals/bad_arguments.yml: |
      title: The arguments are wrong
      before: {tool: greet}
      after: {tool: greet, args: {name: Ada}}
