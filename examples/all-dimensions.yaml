# Every combination of five dimensions: 32 cases of one pod each.
apiVersion: startline/v1
kind: Scenario
name: all-dimensions
pods: 1
rate: 1
matrix:
  initContainers: [0, 2]
  imageSize: [5Mi, 10Mi]
  pullBandwidth: 10Mi
  probe: readiness
  probePeriod: [2s, 5s]
  priority: [0, 1000]
  kubeletRestart: [none, graceful]
