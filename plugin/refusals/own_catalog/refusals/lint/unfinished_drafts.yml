title: Imported drafts have no example yet
contains: no example yet
why: >-
  A draft from `refusals import` has a page, but nothing on it is verified. It usually lacks a `why` and a `fix` too.
  One warning stands for all drafts, so that the warnings about your finished entries are easy to find.
fix:
  - Give each draft an example, with `refusals new NAME`, `refusals probe --write` or an import of recorded traffic.
  - If a draft cannot have an example, write the real reason in its `skip`.
landed: nothing
see: [topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    skip: Imported from errors.csv. It has no example yet.
before: refusals check --strict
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
