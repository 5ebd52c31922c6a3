site_name: refusals
site_description: Publish a tool's errors as a site, and prove every example against the real tool.
site_url: !ENV [SITE_URL, "http://127.0.0.1:8000/"]
docs_dir: site_src
hooks: [site_src/redirects.py]
exclude_docs: |
  /redirects.py
  __pycache__/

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
      - Start here:
          - "1. Tutorial: an HTTP API": manual/tutorial-http.md
          - "1. Or: an MCP server": manual/tutorial-mcp.md
          - "2. Connect your tool": manual/executors.md
          - "3. Write entries": manual/catalog.md
          - "4. Publish on GitHub": manual/github.md
      - Tasks:
          - manual/writing.md
          - manual/drafting.md
          - manual/verifying.md
          - manual/services.md
          - manual/recordings.md
          - manual/review.md
          - manual/runtime.md
          - manual/agents.md
          - manual/site.md
          - manual/hosts.md
          - manual/custom-executors.md
      - Reference:
          - manual/keys.md
          - manual/commands.md
          - manual/limits.md
          - manual/glossary.md
          - manual/alternatives.md
  - Example refusals: refusal/
  - Example topics: topic/
  - Diagnostics: diagnostics/refusal/
