#!/usr/bin/env bash
# Runs the node suites on several kubelets, and prints as Markdown which check
# shows which defect on each. Arguments go to `startline run`; KUBELETS and OUT override.
set -euo pipefail
cd "$(dirname "$0")/.."

kubelets=${KUBELETS:-v1.34.4 v1.35.0 v1.35.12 v1.36.8 v1.37.2}
out=${OUT:-_artifacts/matrix-$(date -u +%Y-%m-%dT%H-%M-%SZ)}
[ $# -gt 0 ] || set -- probes sli restart priority slo -f examples/kubelet-defects.yaml
hack/setup.sh jq

status=0 results=()
for kubelet in $kubelets; do
  bin/startline run --kubelet "$kubelet" --out "$out/$kubelet" "$@" >&2 || status=$?
  results+=("$out/$kubelet/result.json")
done

jq -rs -f hack/matrix.jq "${results[@]}" | tee "$out/matrix.md"
exit $status
