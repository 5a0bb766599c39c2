name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      STARTLINE_CACHE: /var/tmp/startline-cache
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/cache@v6
        with:
          path: ${{ env.STARTLINE_CACHE }}
          key: ci-${{ runner.arch }}-${{ hashFiles('internal/components/**', 'hack/node-image*', 'hack/node-image/**') }}
      - run: sudo --preserve-env env "PATH=$PATH" .ci/run
      - if: always()
        run: sudo --preserve-env env "PATH=$PATH" make ci-hand-back
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: reports
          path: _artifacts
          if-no-files-found: ignore
