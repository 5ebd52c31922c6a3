title: The tool has a code that no entry has
contains: no entry has the code
why: >-
  A caller that gets this code has no page to read. `refusals coverage` found the code in the source files, the
  command's output or the OpenAPI document that you gave.
fix:
  - Write its entry. `refusals new` drafts one from two calls.
  - If callers never see it, or it is not a code, exclude it with `--ignore` or make `--regex` stricter.
landed: nothing
see: [refusal.code_not_found, refusal.undocumented_refusal]
files:
  codes.txt: |
    no_branch
before: refusals coverage --command 'cat codes.txt'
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
