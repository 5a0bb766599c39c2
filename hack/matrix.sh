#!/usr/bin/env bash
# Runs the node suites on several kubelets, and prints each check's gravest verdict
# by release as Markdown. Arguments go to `startline run`; KUBELETS and OUT override.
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

jq -rs '
  def row: "| " + join(" | ") + " |";
  def gravest: . as $seen | first(("fail", "inconclusive", "known", "pass", "skip") | select(IN($seen[]))) // "-";
  . as $runs
  | (["check"] + map(.environment.kubelet) | row),
    (["---"] + map("---") | row),
    ([.[].checks[].id] | unique[] as $id
      | ["`\($id)`"] + ($runs | map([.checks[] | select(.id == $id).verdict] | gravest)) | row)
' "${results[@]}" | tee "$out/matrix.md"
exit $status
