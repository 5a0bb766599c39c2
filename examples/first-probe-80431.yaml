# The delays and periods of the readiness probes that philip-fox timed on Kubernetes 1.13 and
# published in https://github.com/kubernetes/kubernetes/issues/80431. It runs for about 31 minutes;
# docs/probes.md has the results.
apiVersion: startline/v1
kind: Scenario
name: first-probe-80431
pods: 4
rate: 2
include:
  - probe: readiness
    probeTimeout: 5s
    probeInitialDelay: 10s
    probePeriod: [1800s, 900s, 600s, 480s, 300s, 240s, 120s]
  - probe: readiness
    probeTimeout: 5s
    probeInitialDelay: 15s
    probePeriod: [480s, 300s, 240s, 180s, 120s]
  - probe: readiness
    probeTimeout: 5s
    probeInitialDelay: 30s
    probePeriod: [1800s, 900s, 600s, 480s, 300s, 240s]
