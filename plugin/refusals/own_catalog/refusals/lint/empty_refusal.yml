title: The tool refuses with no message
why: >-
  With only a status or an exit code, the caller must guess what was wrong. `check` looks for this in the recorded
  replies, and `probe` looks in the replies to the calls that it changed.
fix: Make the tool say what was wrong and what to do, then run `refusals verify --record`.
landed: nothing
see: [refusal.empty_answer, topic.reading#ignoring]
files:
  greet.sh: |
    [ -n "$1" ] || exit 2
    echo "Hello, $1."
  catalog/catalog.yml: |
    executors:
      greet: {uses: cli, cwd: "${catalog}/..", code_at: status}
  catalog/refusals/no_name.yml: |
    title: No name was given
    code: 2
    why: A greeting needs someone to greet.
    fix: Pass a name.
    landed: nothing
    before: sh greet.sh
    after: sh greet.sh Ada
setup:
  - refusals verify --record
before:
  run: refusals check --strict
  expect:
    contains: the tool refuses with no message
after:
  - files:
      greet.sh: |
        [ -n "$1" ] || { echo 'Give a name.'; exit 2; }
        echo "Hello, $1."
    run: refusals verify --record
  - refusals check --strict
