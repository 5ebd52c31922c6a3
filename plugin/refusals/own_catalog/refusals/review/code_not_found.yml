title: The tool's source does not mention an entry's code
contains: the tool shows no sign of the code
why: >-
  The catalog has this code, but `refusals coverage` did not find it in the sources that you gave. Either the tool no
  longer has the code, or the search is too narrow.
fix:
  - If the tool no longer emits the code, mark the entry as `retired`. Its page stays, so old links still work.
  - Search more sources, or pass `--ignore` for a code that a library emits.
landed: nothing
does_not_mean: That the entry should be deleted. That would break links to it.
see: [refusal.undocumented_code, refusal.retired_code]
files:
  codes.txt: |
    locked
  catalog/refusals/locked.yml: |
    title: The repository is locked
    skip: It takes two processes.
  catalog/refusals/no_branch.yml: |
    title: No such branch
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
      retired: {since: 2.0}
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      fix: Add -c to create the branch.
      landed: nothing
      before: git switch feat
      after: git switch -c feat
