title: The right call answers with nothing
why: >-
  An empty list or an empty reply is also what a call gets when it misses its mark, so it does not show that the fix
  worked. `check` finds it in the recorded replies. `probe` reports an unknown id that gets an empty success in place of
  a refusal.
fix:
  - End `after` with a call that shows the result, then run `refusals verify --record`.
  - "If silence is the right answer, say so with an `expect`, such as `{status: 0}`."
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
