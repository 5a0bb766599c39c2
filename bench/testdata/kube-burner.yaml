global:
  gc: [[not .Leave]]
  measurements: [{name: podLatency}]
metricsEndpoints:
  - indexer: {type: local, metricsDirectory: reports}
jobs:
  - name: plain
    namespace: plain
    namespacedIterations: false
    jobIterations: [[.Pods]]
    qps: [[.Rate]]
    burst: 1
    preLoadImages: false
    objects: [{objectTemplate: pod.yaml, replicas: 1}]
