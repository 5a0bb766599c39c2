# The probes of first-probe-80431.yaml on a kubelet that has been up for longer than their periods.
# It waits 30 minutes for that, unless the kubelet is already so old.
apiVersion: startline/v1
kind: Scenario
name: first-probe-settled
pods: 4
rate: 2
matrix:
  kubeletAge: settled
  probe: readiness
  probeTimeout: 5s
  probeInitialDelay: [10s, 15s, 30s]
  probePeriod: [120s, 300s, 900s, 1800s]
