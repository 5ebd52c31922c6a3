title: Two keys cannot be used together
why: >-
  One of the two would be ignored. A step makes one kind of call and has one body. An executor connects to its tool in
  one way. An entry has either `examples` or the keys of a single example.
fix: Keep the key that you meant, and remove or move the other.
landed: nothing
examples:
  - title: A key that belongs to another kind of step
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
        before: {request: GET /docs, args: {id: 2}}
        after: {request: GET /docs/1}
    before:
      run: refusals check
      expect:
        contains: a `request` step would ignore `args`
    after:
      files:
        catalog/refusals/no_doc.yml: |
          title: No such document
          status: 404
          contains: No document has this id
          why: An id is given when a document is made.
          fix: Use the id of a document that exists.
          landed: nothing
          before: {request: GET /docs, query: {id: 2}}
          after: {request: GET /docs/1}
  - title: A step outside the list of examples
    files:
      catalog/refusals/no_branch.yml: |
        title: No such branch
        contains: invalid reference
        why: git switch only moves to a branch that exists.
        fix: Add -c to create the branch.
        landed: nothing
        setup: git init
        examples:
          - before: git switch feat
            after: git switch -c feat
    before:
      run: refusals check
      expect:
        contains: the entry has both `setup` and `examples`
    after:
      files:
        catalog/refusals/no_branch.yml: |
          title: No such branch
          contains: invalid reference
          why: git switch only moves to a branch that exists.
          fix: Add -c to create the branch.
          landed: nothing
          examples:
            - setup: git init
              before: git switch feat
              after: git switch -c feat
