title: An exit may be declared a refusal
executor: exiting
code: null
message: No ledger here.
retry: never
before: {tool: leave}
