# The kubelet's defects that the quick profile has no time for. docs/findings.md explains each.
apiVersion: startline/v1
kind: Scenario
name: short-lived
pods: 3
rate: 1
matrix: {containers: 3, runtime: 1ms}
---
apiVersion: startline/v1
kind: Scenario
name: failed-pulls
pods: 1
matrix: {imageSize: 5Mi, initImageSize: 5Mi, initContainers: 1, initRuntime: 3s, pullFailures: 1}
---
apiVersion: startline/v1
kind: Scenario
name: failed-then-cached
pods: 2
rate: 1
matrix: {imageSize: 5Mi, imageCache: shared, pullFailures: 1}
---
apiVersion: startline/v1
kind: Scenario
name: young-restart
pods: 3
restartAge: 1ms
matrix: {kubeletRestart: graceful, probe: startup, probePeriod: 2s}
