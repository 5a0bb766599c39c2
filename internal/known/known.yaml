# Upstream defects that turn a failure into "known" when they predict just what
# was measured. A range of releases without "fixed" is open-ended, and covers
# development builds.

# The kubelet's startup metrics
- id: sli-includes-init
  component: kubelet
  summary: The SLI includes the time that init containers run.
  link: https://github.com/kubernetes/kubernetes/issues/131733
  releases: [{fixed: v1.34.8}, {from: v1.35.0, fixed: v1.35.5}]
- id: sli-includes-stateful
  component: kubelet
  summary: The SLI counts stateful pods.
  link: https://github.com/kubernetes/kubernetes/issues/131733
  releases: [{fixed: v1.34.8}, {from: v1.35.0, fixed: v1.35.5}]
- id: sli-includes-several-inits
  component: kubelet
  summary: With two or more init containers, the SLI includes all of their run time.
  releases: [{from: v1.34.8, fixed: v1.35.0}, {from: v1.35.5}]
- id: sli-includes-unschedulable
  component: kubelet
  summary: The SLI counts pods that could not be scheduled at once, wait included.
  releases: [{}]
- id: sli-sample-late
  component: kubelet
  summary: When the watch beats the reply to a status write, the sample waits for the node's next pod event.
  releases: [{}]
- id: sli-start-rounded
  component: kubelet
  summary: Samples start from the creationTimestamp, which has whole seconds, so they read up to 1 s high.
  releases: [{}]
- id: sli-misses-short-lived
  component: kubelet
  summary: A pod gives no sample if a container has ended before all are seen running.
  releases: [{}]
- id: sli-negative-after-failed-pull
  component: kubelet
  summary: A failed pull followed by a cache hit gives a negative SLI.
  link: https://github.com/kubernetes/kubernetes/issues/130432
  releases: [{fixed: v1.35.0}]
- id: sli-subtracts-twice-after-failed-pull
  component: kubelet
  summary: After a failed pull, the pod's next pull is timed from the earlier one, so what lies between is subtracted too.
  releases: [{from: v1.35.5}]
- id: pod-start-counted-twice
  component: kubelet
  summary: kubelet_pod_start_duration_seconds counts a pod more than once.
  link: https://github.com/kubernetes/kubernetes/issues/132268
  releases: [{}]
- id: sandbox-duration-zero
  component: kubelet
  summary: kubelet_run_podsandbox_duration_seconds is about zero.
  link: https://github.com/kubernetes/kubernetes/issues/135749
  releases: [{fixed: v1.36.0}]

# The kubelet's probes and restarts
- id: first-probe-waits-for-tick
  component: kubelet
  summary: The first probe waits for the next tick of periodSeconds, not just for initialDelaySeconds.
  link: https://github.com/kubernetes/kubernetes/issues/80431
  releases: [{}]
- id: probe-delay-from-container-start
  component: kubelet
  summary: Readiness and liveness delays count from the container's start, not from the startup probe's success as documented.
  link: https://github.com/kubernetes/kubernetes/issues/121005
  releases: [{}]
- id: restart-resets-readiness
  component: kubelet
  summary: A kubelet restart makes a Ready pod unready until its probes have succeeded again.
  link: https://github.com/kubernetes/kubernetes/issues/100277
  releases: [{fixed: v1.35.0}]
- id: restart-repeats-startup-probe
  component: kubelet
  summary: A kubelet restart runs the startup probe of a started container again.
  link: https://github.com/kubernetes/kubernetes/issues/133579
  releases: [{fixed: v1.35.0}]
- id: restart-resets-young-containers
  component: kubelet
  summary: A restarted kubelet takes containers under 10 s old for new ones, makes their pods unready and probes their startup again.
  releases: [{from: v1.35.0}]
- id: restart-strands-crashed-container
  component: kubelet
  summary: After a kubelet restart, a pod whose sidecar has a startup probe never restarts its crashed main container.
  link: https://github.com/kubernetes/kubernetes/issues/136910
  releases: [{from: v1.35.0, fixed: v1.35.4}]

# Kueue
- id: gate-metric-missing
  component: kueue
  summary: The release has no kueue_pod_scheduling_gate_removal_seconds.
  releases: [{fixed: v0.19.0}]
- id: gate-metric-rounded
  component: kueue
  summary: The gate removal metric starts from a condition time in whole seconds, so it reads up to 1 s high.
  releases: [{from: v0.19.0}]
- id: gate-metric-counts-failed-patch
  component: kueue
  summary: The topology ungater takes a sample for each patch that fails too.
  releases: [{from: v0.19.0}]
- id: gate-metric-replacement-from-admission
  component: kueue
  summary: A pod that replaces another in a group is timed from the group's admission, before it existed.
  releases: [{from: v0.19.0}]

# node-readiness-controller
- id: readiness-taint-stranded-by-relabel
  component: node-readiness-controller
  summary: A held node that is relabelled out of a rule's selector keeps the rule's taint, and leaves both gauges.
  link: https://github.com/kubernetes-sigs/node-readiness-controller/issues/235
  releases: [{}]
- id: readiness-gauges-missing
  component: node-readiness-controller
  summary: Releases up to v0.5 have neither node_readiness_rule_nodes nor node_readiness_blocked_nodes.
  link: https://github.com/kubernetes-sigs/node-readiness-controller/pull/431
  releases: [{fixed: v0.6.0}]
