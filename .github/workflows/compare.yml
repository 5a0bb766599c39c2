# Compares the kubelet that a pull request pins with the one that its base pins. When they
# are the same, it shows that the changed harness finds no difference between equal builds.
name: Compare

on:
  pull_request:
    paths-ignore: ["**.md", "docs/**"]
  workflow_dispatch:
    inputs:
      base:
        description: The base kubelet's version
        required: true
      head:
        description: The head kubelet's version
        required: true

permissions:
  contents: read

concurrency:
  group: compare-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2 # The first parent of a pull request's merge commit is its base.
          persist-credentials: false
      - id: pinned
        if: github.event_name == 'pull_request'
        run: |
          base=$(REVISION=HEAD^ make -s ci-pinned-kubernetes)
          head=$(make -s ci-pinned-kubernetes)
          printf 'base=%s\nhead=%s\n' "$base" "$head" >> "$GITHUB_OUTPUT"
      - uses: ./.github/actions/startline
        with:
          base-kubelet: ${{ inputs.base || steps.pinned.outputs.base }}
          kubelet: ${{ inputs.head || steps.pinned.outputs.head }}
          suites: slo sli
          artifact: comparison
