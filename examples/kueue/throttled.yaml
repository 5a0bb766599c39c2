# A Kueue held to 20 requests a second and one pod worker, which fails gate.latency:
#   startline run gates --kueue-config examples/kueue/throttled.yaml
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
clientConnection:
  qps: 20
  burst: 30
controller:
  groupKindConcurrency:
    Pod: 1
