# The least that `startline run --provider existing` needs. RBAC cannot confine
# it to the namespaces that a run makes for itself; policy.yaml does that for writes.
apiVersion: v1
kind: Namespace
metadata:
  name: startline
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: startline
  namespace: startline
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: startline
rules:
  # One namespace a suite, patched to show that the run is alive.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create, get, list, patch, delete]
  # Other people's pods are watched too, since they are in the kubelets' histograms.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, list, watch, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts]
    verbs: [create]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [create, list, delete]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # The kubelets' metrics, health and logs. The API server has no narrower way
  # to them, and this opens the rest of a kubelet's API as well.
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: startline
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: startline
subjects:
  - kind: ServiceAccount
    name: startline
    namespace: startline
---
# Optional: lets the readiness suite judge the gauges of an installed
# node-readiness-controller. It only reads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: startline-readiness
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [readiness.node.x-k8s.io]
    resources: [nodereadinessrules]
    verbs: [list, watch]
  # The controller's metrics.
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: startline-readiness
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: startline-readiness
subjects:
  - kind: ServiceAccount
    name: startline
    namespace: startline
---
# Optional: without it the gates suite is skipped.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: startline-kueue
rules:
  # A ClusterQueue is patched to release its quota.
  - apiGroups: [kueue.x-k8s.io]
    resources: [clusterqueues]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [kueue.x-k8s.io]
    resources: [resourceflavors]
    verbs: [create, get, list, delete]
  - apiGroups: [kueue.x-k8s.io]
    resources: [localqueues]
    verbs: [create]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [list, watch, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: startline-kueue
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: startline-kueue
subjects:
  - kind: ServiceAccount
    name: startline
    namespace: startline
