title: A step contains a credential
contains: and an entry is published
why: >-
  `refusals new` writes your steps into an entry, and entries are committed and published. So it does not write the
  value of an Authorization, cookie, key or token header.
fix:
  - >-
    Put the value in an environment variable and write `${env.NAME}`. Use single quotes, so that your shell does not
    expand it.
  - If every call needs the header, set it once in the executor's `headers`.
landed: The calls up to `--before` were sent, and no entry was written.
see: [refusal.unset_variable]
executor: api
before: refusals new no_doc --before 'GET /docs/2' --after 'GET /docs/1 X-Api-Key:k-12345678'
after: refusals new no_doc --before 'GET /docs/2' --after 'GET /docs/1 X-Api-Key:$${env.API_KEY}'
