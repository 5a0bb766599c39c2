name: startline
description: Judge a kubelet or Kueue build on a real cluster, alone or against a base build. Needs a Linux runner with sudo.

inputs:
  kubelet:
    description: The kubelet under test, as a path or a version
  kueue:
    description: The Kueue under test, as a path or a version
  base-kubelet:
    description: A kubelet to compare with
  base-kueue:
    description: A Kueue to compare with
  kubernetes:
    description: The rest of Kubernetes, as a version or a folder of binaries
  suites:
    description: Suites to run, separated by spaces; all by default
  profile:
    description: quick or full
    default: quick
  strict:
    description: Whether known upstream defects fail the step
    default: "false"
  out:
    description: The folder for the reports, which must not hold a run
    default: _artifacts/startline
  artifact:
    description: The name under which that folder is uploaded; empty uploads nothing
    default: startline

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/../../../go.mod
        cache: false

    - id: cache
      shell: bash
      env:
        SUITES: ${{ inputs.suites }}
        KUBERNETES: ${{ inputs.kubernetes }}
        KUBELET: ${{ inputs.kubelet }}
        KUEUE: ${{ inputs.kueue }}
        BASE_KUBELET: ${{ inputs.base-kubelet }}
        BASE_KUEUE: ${{ inputs.base-kueue }}
      run: |
        key=$(make -s -C "$GITHUB_ACTION_PATH/../../.." ci-cache-key)
        echo "key=$key" >> "$GITHUB_OUTPUT"

    - uses: actions/cache@v6
      with:
        path: ${{ runner.temp }}/startline-cache
        key: startline-${{ runner.arch }}-${{ steps.cache.outputs.key }}

    - shell: bash
      env:
        SUITES: ${{ inputs.suites }}
        KUBERNETES: ${{ inputs.kubernetes }}
        KUBELET: ${{ inputs.kubelet }}
        KUEUE: ${{ inputs.kueue }}
        BASE_KUBELET: ${{ inputs.base-kubelet }}
        BASE_KUEUE: ${{ inputs.base-kueue }}
        PROFILE: ${{ inputs.profile }}
        STRICT: ${{ inputs.strict }}
        OUT: ${{ inputs.out }}
        WORKDIR: ${{ github.workspace }}
        STARTLINE_CACHE: ${{ runner.temp }}/startline-cache
      run: sudo --preserve-env env "PATH=$PATH" make --keep-going -C "$GITHUB_ACTION_PATH/../../.." ci-judge ci-hand-back

    - if: always() && inputs.artifact != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
