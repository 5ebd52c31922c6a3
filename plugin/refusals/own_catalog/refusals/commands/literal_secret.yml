title: An entry contains a secret
contains: holds the value of
why: >-
  Entries are committed and published. So `refusals new` does not write the value of an Authorization, cookie, key or
  token header. And nothing is published while the words of an entry hold a value that is known to be a secret.
fix:
  - >-
    In a step, put the value in an environment variable and write `${env.NAME}`. Use single quotes, so that your shell
    does not expand it.
  - In `message`, write a placeholder such as `{key}`. From other words, take the value out.
landed: No entry was written, and nothing was published.
see: [refusal.unset_variable]
examples:
  - title: In a step of `refusals new`
    executor: api
    before: refusals new no_doc --before 'GET /docs/2' --after 'GET /docs/1 X-Api-Key:k-12345678'
    after: refusals new no_doc --before 'GET /docs/2' --after 'GET /docs/1 X-Api-Key:$${env.API_KEY}'
  - title: In an entry's words
    files:
      catalog/refusals/no_login.yml: |
        title: The key is unknown
        why: The key Sw0rdF1sh4417 is not registered.
        fix: Register the key.
        landed: nothing
        before: git login --api-key Sw0rdF1sh4417
        after: git login --api-key Sw0rdF1sh4417 --register
    before: refusals check
    after:
      files:
        catalog/refusals/no_login.yml: |
          title: The key is unknown
          why: The key is not registered.
          fix: Register the key.
          landed: nothing
          before: git login --api-key Sw0rdF1sh4417
          after: git login --api-key Sw0rdF1sh4417 --register
