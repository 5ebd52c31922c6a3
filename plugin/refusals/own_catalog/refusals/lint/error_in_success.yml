title: A successful reply looks like an error
contains: its reply looks like an error
why: >-
  Some tools report an error inside a success, as GraphQL does with `errors`. Unless the executor's `refused_if` finds
  it, a call that failed counts as a right one. `refusals verify` and `refusals probe` give this warning.
fix:
  - Set the executor's `refused_if` to an expression that is true of such a reply, and correct the call.
  - If the reply is no error, describe it in the step's `expect`.
landed: The example was run to its end.
see: [refusal.after_refused, topic.reading#ignoring]
files:
  catalog/topics/settings.yml: |
    title: Settings
    setup: git init -q
    calls: 'git -c "alias.check=!echo Error: no remote is set." check'
before: refusals verify --strict
after:
  files:
    catalog/topics/settings.yml: |
      title: Settings
      setup: git init -q
      calls: git -c "alias.check=!echo The remote is set." check
