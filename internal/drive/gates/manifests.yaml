{{- /* Each object is named after the suite's namespace, and reaches nothing outside it. */ -}}

{{define "namespace"}}{matchLabels: {kubernetes.io/metadata.name: {{.Namespace}} }}{{end}}

{{define "metrics-reader"}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{.Namespace}} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:monitoring"}
subjects: [{kind: ServiceAccount, name: default, namespace: {{.Namespace}} }]
{{end}}

{{define "webhooks"}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: {{.Namespace}} }
webhooks:
  - name: mpod.kb.io
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
    clientConfig: {url: "{{.URL}}/mutate--v1-pod", caBundle: {{.CABundle}} }
    namespaceSelector: {{template "namespace" .}}
    objectSelector: {matchExpressions: [{key: kueue.x-k8s.io/queue-name, operator: Exists}]}
    admissionReviewVersions: [v1]
    sideEffects: None
  - name: mjob.kb.io
    rules: [{apiGroups: [batch], apiVersions: [v1], resources: [jobs], operations: [CREATE]}]
    clientConfig: {url: "{{.URL}}/mutate-batch-v1-job", caBundle: {{.CABundle}} }
    namespaceSelector: {{template "namespace" .}}
    admissionReviewVersions: [v1]
    sideEffects: None
{{end}}

{{/* Each gate is refused with a status of its own, so that the API server's counts tell them apart. */}}
{{define "refusal"}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: {{.Namespace}} }
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}]
    namespaceSelector: {{template "namespace" .}}
  variables:
    - name: kept
      expression: object.metadata.?annotations[?"startline.dev/keep-gate"].orValue("")
    - name: lost
      expression: '!object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == variables.kept)'
  validations:
    - expression: '!(variables.kept == "kueue.x-k8s.io/admission" && variables.lost)'
      message: startline refuses the removal of this gate for now
      reason: Forbidden
    - expression: '!(variables.kept == "kueue.x-k8s.io/topology" && variables.lost)'
      message: startline refuses the removal of this gate for now
      reason: Invalid
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: {{.Namespace}} }
spec: {policyName: {{.Namespace}}, validationActions: [Deny]}
{{end}}

{{define "flavor"}}
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: {{.Flavor}} }
{{- if .Topology}}
spec:
  topologyName: {{.Flavor}}
  nodeLabels: {kubernetes.io/os: linux}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata: {name: {{.Flavor}} }
spec:
  levels: [{nodeLabel: kubernetes.io/hostname}]
{{- end}}
{{end}}

{{define "queue"}}
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: {{.ClusterQueue}} }
spec:
  namespaceSelector: {{template "namespace" .}}
  resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: {{.Flavor}}, resources: [{name: cpu, nominalQuota: "{{.Quota}}"}]}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: {{.LocalQueue}}, namespace: {{.Namespace}} }
spec: {clusterQueue: {{.ClusterQueue}} }
{{end}}
