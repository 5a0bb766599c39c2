# Optional, beside rbac.yaml: the startline account may write only the
# labelled cluster-wide objects of a run, and what is in its namespaces.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: startline
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ["", scheduling.k8s.io, kueue.x-k8s.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [namespaces, priorityclasses, pods, configmaps, secrets, serviceaccounts,
          clusterqueues, resourceflavors, localqueues, workloads]
  matchConditions:
    - name: by-startline
      expression: request.userInfo.username == "system:serviceaccount:startline:startline"
  variables:
    - name: owner
      expression: >-
        !(request.resource.resource in ["namespaces", "priorityclasses", "clusterqueues", "resourceflavors"]) ? dyn(namespaceObject) :
        request.operation == "CREATE" ? object : oldObject
  validations:
    - expression: has(variables.owner.metadata.labels) && "startline.dev/run" in variables.owner.metadata.labels
      message: startline may change only what is labelled startline.dev/run
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: startline
spec:
  policyName: startline
  validationActions: [Deny]
