site_name: refusals
site_description: Publish a tool's errors as a site, and prove every example against the real tool.
site_url: !ENV [SITE_URL, "http://127.0.0.1:8000/"]
docs_dir: site_src

theme:
  name: material
  font: false
  icon:
    logo: material/sign-direction
  favicon: assets/favicon.svg
  features:
    - content.code.copy
    - navigation.indexes
    - navigation.sections
    - navigation.tabs
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: {icon: material/weather-sunny, name: Switch to light mode}

extra_css: [assets/site.css]
extra_javascript: [assets/console.js]

plugins:
  - search
  - refusals
  - refusals: {catalog: plugin/refusals/own_catalog, prefix: diagnostics, verify: false}

markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.tabbed: {alternate_style: true}
  - toc: {permalink: true}

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Manual:
      - Tutorials:
          - manual/tutorial-http.md
          - manual/tutorial-mcp.md
      - Guides:
          - manual/catalog.md
          - manual/writing.md
          - manual/drafting.md
          - manual/traffic.md
          - manual/verifying.md
          - manual/jobs.md
          - manual/logins.md
          - manual/uploads.md
          - manual/database.md
          - manual/falsification.md
          - manual/claims.md
          - manual/recordings.md
          - manual/runtime.md
          - manual/generate.md
          - manual/web-frameworks.md
          - manual/guide.md
          - manual/agents.md
          - manual/hosts.md
          - manual/review.md
          - manual/coverage.md
          - manual/probe.md
          - manual/github.md
          - manual/custom-executors.md
      - Reference:
          - manual/glossary.md
          - manual/keys.md
          - manual/executors.md
          - manual/commands.md
          - manual/site.md
          - manual/lint.md
          - manual/limits.md
          - manual/speed.md
          - manual/alternatives.md
  - Example refusals: refusal/
  - Example topics: topic/
  - Diagnostics: diagnostics/refusal/
