title: Two things need the same file
why: >-
  Each name and alias gets a page, and that page's Markdown, text and JSON versions. Sub-folders are not part of the
  address. Letter case is ignored, because the file systems of macOS and Windows ignore it. This code is also used when
  `new`, `import`, `export`, `generate` or a site's build would overwrite one of your files, and when two names would
  become the same function or argument in a generated module.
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
