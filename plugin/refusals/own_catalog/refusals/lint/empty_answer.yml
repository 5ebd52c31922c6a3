title: The right call gets an empty reply
why: >-
  A call that finds nothing also gets an empty list or an empty reply, so an empty reply does not show that the fix
  worked. `check` looks for this in the recorded replies. `probe` reports it when an unknown id gets an empty success
  instead of a refusal.
fix:
  - End `after` with a call that shows the result, then run `refusals verify --record`.
  - "If an empty reply is correct, state that with an `expect`, such as `{status: 0}`."
landed: nothing
see: [refusal.empty_refusal, topic.reading#ignoring]
executor: shop
files:
  catalog/refusals/short_search.yml: |
    title: The search is too short
    why: One letter matches too much.
    fix: Search for two letters or more.
    landed: nothing
    before: {tool: search, args: {text: p}}
    after: {tool: search, args: {text: pem}}
setup:
  - refusals verify --record
before:
  run: refusals check --strict
  expect:
    contains: the last `after` answers with nothing
after:
  - files:
      catalog/refusals/short_search.yml: |
        title: The search is too short
        why: One letter matches too much.
        fix: Search for two letters or more.
        landed: nothing
        before: {tool: search, args: {text: p}}
        after: {tool: search, args: {text: pen}}
    run: refusals verify --record
  - refusals check --strict
