title: The fix never tries the operation again
contains: never repeats the operation
why: >-
  A refusal with `kind: slip`, the default, is a mistake that the caller can correct. The proof is that the corrected
  call works. An `after` that only makes some other call succeeds even if the fix is wrong. For another
  `kind`, `after` may make another call, if the entry names it or it takes a value from the wrong call.
fix:
  - End `after` with the corrected call.
  - "If that call should not be made again, set `kind` to `finding`, `detour` or `reclassify`, or set `retry: never`."
landed: nothing
see: [topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Create the branch first.
    landed: nothing
    before: git switch feat
    after: git branch feat
before: refusals check --strict
after:
  files:
    catalog/refusals/no_branch.yml: |
      title: No such branch
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      fix: Create the branch first.
      landed: nothing
      before: git switch feat
      after: [git branch feat, git switch feat]
