title: The key is valid, but its value is not
why: >-
  Each key takes one type of value, such as text, a number, one of a few words, a list or a step. Some values also have
  a syntax, such as a request line, a command or a regex. This code is also used for an invalid step given to
  `refusals new`, an invalid file given to `import` or `coverage`, and a template of yours that fails.
fix: Write the value in the form that the diagnostic gives.
landed: nothing
see: [refusal.yaml_syntax]
examples:
  - title: A word that is not one of the choices
    files:
      catalog/refusals/no_branch.yml: |
        title: No such branch
        contains: invalid reference
        why: git switch only moves to a branch that exists.
        fix: Add -c to create the branch.
        landed: nothing
        retry: yes
        before: git switch feat
        after: git switch -c feat
    before:
      run: refusals check
      expect:
        contains: "`retry`"
    after:
      files:
        catalog/refusals/no_branch.yml: |
          title: No such branch
          contains: invalid reference
          why: git switch only moves to a branch that exists.
          fix: Add -c to create the branch.
          landed: nothing
          retry: after_fix
          before: git switch feat
          after: git switch -c feat
  - title: A request with no method
    files:
      catalog/catalog.yml: |
        executors:
          api: {uses: http, app: api:app}
      catalog/refusals/no_doc.yml: |
        title: No such document
        status: 404
        contains: No document has this id
        why: An id is given when a document is made.
        fix: Use the id of a document that exists.
        landed: nothing
        before: {request: /docs/2}
        after: {request: GET /docs/1}
    before:
      run: refusals check
      expect:
        contains: is not a request line
    after:
      files:
        catalog/refusals/no_doc.yml: |
          title: No such document
          status: 404
          contains: No document has this id
          why: An id is given when a document is made.
          fix: Use the id of a document that exists.
          landed: nothing
          before: {request: GET /docs/2}
          after: {request: GET /docs/1}
  - title: A code_regex with no group
    files:
      catalog/catalog.yml: |
        executors:
          ruff: {uses: cli, code_regex: '^E\d+'}
    before:
      run: refusals check
      expect:
        contains: it has no group
    after:
      files:
        catalog/catalog.yml: |
          executors:
            ruff: {uses: cli, code_regex: '^(E\d+)'}
