# Checks and verifies the catalog in a pull request, and shows what changed in its wording.
name: Review refusals

on:
  pull_request:
  merge_group: # A merge queue waits for each required check.

permissions: {}

concurrency:
  group: refusals-review-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # This job runs the pull request's code, so its token can only read.
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      report: ${{ steps.report.outcome }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # The diff needs the base.
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - name: Install
        id: install
        run: make .venv/.has-mcp && echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - name: Check
        run: refusals check --format github
      - name: Diff
        id: diff
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        run: |
          base="${QUEUE_BASE:-origin/$GITHUB_BASE_REF}..."
          # A breaking change fails the step on the last line, once the report is written.
          refusals diff "$base" --format markdown > "$RUNNER_TEMP/diff.md" || true
          refusals diff "$base" > "$RUNNER_TEMP/diff.txt" || true # Whole, however long.
          cat "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
          refusals diff "$base" --format github
      - name: Keep the report
        id: report
        if: ${{ !cancelled() && steps.diff.outcome != 'skipped' }}
        uses: actions/upload-artifact@v7
        with:
          name: refusals-diff
          path: |
            ${{ runner.temp }}/diff.md
            ${{ runner.temp }}/diff.txt
          overwrite: true
      - name: Coverage
        id: coverage
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: |
          status=0
          refusals coverage --format github || status=$?
          # The status is 2 if catalog.yml names no source of codes.
          if [ "$status" != 2 ]; then exit "$status"; fi
          echo "::notice::A new error with no entry passes this review. To catch it, set coverage in catalog.yml."
      - name: Verify
        id: verify
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: refusals verify --format github
      - name: Build
        id: build
        if: ${{ !cancelled() && steps.verify.outcome == 'success' }}
        run: make site
      - name: Keep the site as a preview
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with:
          name: site-preview
          path: site
          overwrite: true
          retention-days: 14

  # This job can write, so it checks nothing out and runs none of the pull request's code.
  # For a fork, Dependabot or a merge queue, the report is in the summary only.
  comment:
    needs: review
    if: >-
      !cancelled() && needs.review.outputs.report == 'success'
      && github.event.pull_request.head.repo.full_name == github.repository
      && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: refusals-diff
      - name: Keep one comment up to date
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues"
          mark="<!-- refusals diff -->"
          printf '%s\n\n' "$mark" | cat - diff.md > comment.md
          ours=".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$mark\"))) | .id"
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          elif ! grep -q '^<p>No changes' diff.md; then
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@comment.md
          fi
