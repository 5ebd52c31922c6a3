title: YAML reads this line differently from how it looks
why: >-
  In unquoted text, a `:` before a space, a `#` after one, and a leading `{`, `[` or quote have a special meaning in
  YAML. Inside braces, so do commas and `${…}`. Some such lines do not parse, and others parse but silently lose text.
  Both cases are reported.
fix: >-
  Copy the line that the diagnostic suggests. If it suggests none, put the text in quotes, and indent with spaces only.
landed: nothing
does_not_mean: >-
  That the rest of the file is valid. Reading stops at the first line for which no correction can be suggested.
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
