title: YAML reads this line differently from how it looks
why: >-
  In unquoted text, YAML gives a meaning to `: `, to ` #` and to a leading `{`, `[` or quote. Inside braces, commas and
  `${…}` have one too. Some such lines do not parse, and others parse and silently lose text. Both are reported.
fix: >-
  Copy the line that the diagnostic offers. Where it offers none, put the text in quotes, and indent with spaces only.
landed: nothing
does_not_mean: "That the rest of the file is sound: after a line that cannot be mended, nothing more is read."
examples:
  - title: A colon in the text
    files:
      catalog/refusals/no_branch.yml: |
        title: No such branch
        contains: fatal: invalid reference
        why: git switch only moves to a branch that exists.
        fix: Add -c to create the branch.
        landed: nothing
        before: git switch feat
        after: git switch -c feat
    before:
      run: refusals check
      expect:
        contains: write the line as
    after:
      files:
        catalog/refusals/no_branch.yml: |
          title: No such branch
          contains: "fatal: invalid reference"
          why: git switch only moves to a branch that exists.
          fix: Add -c to create the branch.
          landed: nothing
          before: git switch feat
          after: git switch -c feat
  - title: A variable inside braces
    files:
      catalog/refusals/no_branch.yml: |
        title: No such branch
        contains: invalid reference
        why: git switch only moves to a branch that exists.
        fix: Add -c to create the branch.
        landed: nothing
        before: git switch feat
        after: {run: git switch -c ${env.BRANCH}}
    before:
      run: refusals check
      expect:
        contains: write the line as
    after:
      files:
        catalog/refusals/no_branch.yml: |
          title: No such branch
          contains: invalid reference
          why: git switch only moves to a branch that exists.
          fix: Add -c to create the branch.
          landed: nothing
          before: git switch feat
          after: {run: "git switch -c ${env.BRANCH}"}
  - title: "A # that would cut the text short"
    files:
      catalog/refusals/no_branch.yml: |
        title: No branch called #12
        contains: invalid reference
        why: git switch only moves to a branch that exists.
        fix: Add -c to create the branch.
        landed: nothing
        before: git switch feat
        after: git switch -c feat
    before:
      run: refusals check
      expect:
        contains: "an unquoted # starts a comment"
    after:
      files:
        catalog/refusals/no_branch.yml: |
          title: "No branch called #12"
          contains: invalid reference
          why: git switch only moves to a branch that exists.
          fix: Add -c to create the branch.
          landed: nothing
          before: git switch feat
          after: git switch -c feat
