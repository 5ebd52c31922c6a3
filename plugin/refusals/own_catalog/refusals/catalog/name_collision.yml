title: Two things need the same file
why: >-
  Each name and alias takes up a page and its twins. Sub-folders are not part of the address, and letter case does not
  count, because the disks of macOS and Windows ignore it. The same code stops `new`, `import`, `export` and a site's
  build from overwriting a file of yours.
fix: Rename one of the two. Two entries with different names may still share a `code`.
landed: nothing
see: [refusal.shared_code]
files:
  catalog/topics/git/limits.yml: |
    title: Limits of git
  catalog/topics/api/limits.yml: |
    title: Limits of the API
before:
  run: refusals check
  expect:
    contains: which collides with
after:
  - mv catalog/topics/git/limits.yml catalog/topics/git/git_limits.yml
  - refusals check
