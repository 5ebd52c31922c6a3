title: A required key is missing
why: >-
  Every entry needs a `title`. A refusal needs an example with a `before` and an `after`, because those calls prove it.
  A step needs a call, and an `expect` needs something to check. An executor needs `uses` and a way to reach the tool.
fix:
  - Add the key that the diagnostic names.
  - >-
    If no call can succeed, set `retry: never` and leave out `after`. If the refusal cannot be shown at all, say why in
    `skip`.
landed: nothing
see: [refusal.unknown_key]
examples:
  - title: No right call
    files:
      catalog/refusals/no_branch.yml: |
        title: No such branch
        contains: invalid reference
        why: git switch only moves to a branch that exists.
        fix: Add -c to create the branch.
        landed: nothing
        before: git switch feat
    before:
      run: refusals check
      expect:
        contains: needs a call in "after"
    after:
      files:
        catalog/refusals/no_branch.yml: |
          title: No such branch
          contains: invalid reference
          why: git switch only moves to a branch that exists.
          fix: Add -c to create the branch.
          landed: nothing
          before: git switch feat
          after: git switch -c feat
  - title: A Markdown entry with no front matter
    files:
      catalog/topics/branches.md: |
        # Branches

        A branch is a name for a commit.
    before:
      run: refusals check
      expect:
        contains: this entry has no front matter
    after:
      files:
        catalog/topics/branches.md: |
          ---
          title: Branches
          ---
          A branch is a name for a commit.
