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
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - id: pages
        uses: actions/configure-pages@v6
      - name: Install
        run: pip install -r requirements.txt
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
          mkdocs build --site-dir site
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
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5

  check:
    needs: [build, deploy]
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
        run: pip install -r requirements.txt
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
