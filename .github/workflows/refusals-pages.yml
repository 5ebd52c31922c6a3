# Publishes the site from the default branch, then checks the type URI and the published versions of each entry.
# Do this once: Settings > Pages > Source > GitHub Actions.
name: Publish refusals

on:
  push:
    branches: ["**"] # A trigger cannot name the default branch, so the first job tests for it.
  workflow_dispatch:

permissions: {}

concurrency:
  group: refusals-pages-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    if: github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pages: read
    outputs:
      url: ${{ steps.pages.outputs.base_url }}/
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # mike's versions are on another branch.
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - id: pages
        uses: actions/configure-pages@v6
      - name: Install
        run: make .venv/.has-mcp && echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - name: Build
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}/
        run: |
          # A public address that base_url gives as the default of SITE_URL is permanent, so a fork or a rename keeps it.
          default=$(sed -n 's/^base_url:[^#]*{env\.SITE_URL:-\([^}]*\)}.*/\1/p' catalog/catalog.y*ml)
          case "${default#*://}" in
            "" | localhost | localhost[:/]* | 127.* | 0.0.0.0* | "[::1]"*) ;;
            *) export SITE_URL="$default" ;;
          esac
          make site
      - name: Add mike's versions, if there are any
        run: |
          # They go beside the current site, which stays at the root, where the type URIs lead.
          versions=$(git show origin/gh-pages:versions.json 2> /dev/null) || exit 0
          {
            jq -r '.[] | .version, .aliases[]' <<< "$versions"
            git ls-tree --name-only origin/gh-pages versions.json index.html
          } | tr '\n' '\0' | xargs -0 git archive origin/gh-pages -- | tar -x -f - -C site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    outputs:
      public: ${{ steps.visibility.outputs.public }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
      - name: Ask whether the site is public
        id: visibility
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          public=$(gh api "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pages" --jq .public)
          echo "public=$public" >> "$GITHUB_OUTPUT"
          if [ "$public" = false ]; then echo "::notice::The site needs a login, so it is not checked."; fi

  check:
    needs: [build, deploy]
    if: needs.deploy.outputs.public != 'false'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - name: Install
        run: make .venv/.has-mcp && echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - name: Check the deployed site
        env:
          SITE_URL: ${{ needs.build.outputs.url }}
          PAUSES: 10 20 40 80 160 320 # Seconds. The site can lag behind its deploy.
        run: |
          for seconds in $PAUSES; do
            if refusals check --site "$SITE_URL" > /dev/null; then break; fi
            sleep "$seconds"
          done
          refusals check --site "$SITE_URL" --format github
