# The plain pod of the slo suite, for the peers. ClusterLoader2 names it itself.
apiVersion: v1
kind: Pod
metadata:
  generateName: plain-
  labels: {group: plain}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  terminationGracePeriodSeconds: 1
  securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: main
      image: "[[.Image]]"
      imagePullPolicy: IfNotPresent
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
