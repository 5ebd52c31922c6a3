title: The tool still has a retired code
contains: the tool still has its code
why: >-
  The page of a retired entry tells readers that it no longer applies, and its examples are not run. But
  `refusals coverage` still found the code in the tool.
fix: Remove the code from the tool, or remove `retired` from the entry.
landed: nothing
see: [refusal.code_not_found]
files:
  codes.txt: |
    no_branch
  catalog/refusals/no_branch.yml: |
    title: No such branch
    retired: {since: 2.0}
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
before: refusals coverage --strict --command 'cat codes.txt'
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
