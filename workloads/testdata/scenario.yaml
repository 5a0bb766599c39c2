apiVersion: startline/v1
kind: Scenario
name: slow-init
pods: 4 # per case
rate: 2.5
matrix:
  kubeletRestart: [none, graceful]
  initContainers: [0, 3]
  initRuntime: [2s]
  imageSize: [10Mi]
  probe: readiness
  probePeriod:
    - 60s
  priority: [1000]
include:
  - {volume: configMap}
thresholds:
  - {measure: sli, quantile: 0.5, max: 5s}
  - measure: first-probe
    quantile: 0.9
    max: 1m30s
    where: {probePeriod: 1m, initContainers: 3}
