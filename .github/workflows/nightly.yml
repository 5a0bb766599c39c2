# Needs GitHub Pages to be set to deploy from Actions. Results are kept on the branch "history".
name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        kubernetes: [v1.35.12, v1.36.8, v1.37.2]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/startline
        with:
          kubernetes: ${{ matrix.kubernetes }}
          profile: full
          artifact: run-${{ matrix.kubernetes }}

  trend:
    needs: run
    if: ${{ !cancelled() }} # A failed run belongs in the history too.
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.publish.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v8
        with:
          pattern: run-*
          path: _artifacts/tonight
      - run: make ci-history ci-trend
        env:
          RUNS: _artifacts/tonight
      # A regression fails the step above, and is just when the page is wanted.
      - id: site
        if: ${{ !cancelled() && hashFiles('_artifacts/site/index.html') != '' }}
        uses: actions/upload-pages-artifact@v4
        with:
          path: _artifacts/site
      - id: publish
        if: ${{ !cancelled() && steps.site.outcome == 'success' }}
        uses: actions/deploy-pages@v4
