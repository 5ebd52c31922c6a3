title: The refusal shows the tool's internal details
why: >-
  A stack trace, an SQL error or a path in a home folder does not tell a caller what to do, and the site would publish
  it. `check` looks in `message` and in the recorded replies. `probe` looks in the replies to the calls that it changed.
fix:
  - Make the tool say what was wrong in terms that the caller knows, and write the details only to its logs.
  - If you do not control the tool, hide that part with the executor's `redact`.
landed: nothing
see: [topic.reading#ignoring]
lint: {ignore: [leaked_internals]}  # The reply quotes the leak that it reports.
files:
  catalog/catalog.yml: |
    executors:
      api: {uses: http, app: api:app}
  catalog/refusals/title_taken.yml: |
    title: The title is taken
    message: "sqlite3.IntegrityError: docs.title"
    why: Titles are unique.
    fix: Choose another title.
    landed: nothing
    before: {request: POST /docs, json: {title: Welcome}}
    after: {request: POST /docs, json: {title: Plans}}
before:
  run: refusals check --strict
  expect:
    contains: this message shows an SQL error
after:
  files:
    catalog/refusals/title_taken.yml: |
      title: The title is taken
      message: A document already has this title.
      why: Titles are unique.
      fix: Choose another title.
      landed: nothing
      before: {request: POST /docs, json: {title: Welcome}}
      after: {request: POST /docs, json: {title: Plans}}
