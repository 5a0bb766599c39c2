apiVersion: v1
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2027-01-02T19:19:29Z"
    generation: 1
    labels:
      app: web
      pod-template-hash: 5cfcff56fb
    name: web-5cfcff56fb
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 129263b3-7363-468b-9582-8a0c30b7f955
    resourceVersion: "318"
    uid: 0ef9c036-8da4-4555-aab3-0d7ae4cca8ce
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
        pod-template-hash: 5cfcff56fb
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 5cfcff56fb
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: settings
          image: startline.local/witness:a122b9680923
          imagePullPolicy: IfNotPresent
          name: web
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 2
    fullyLabeledReplicas: 2
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
    terminatingReplicas: 0
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T19:19:29Z"
    generateName: agent-
    generation: 1
    labels:
      app: agent
      controller-revision-hash: 9b6c7446d
      pod-template-generation: "1"
    name: agent-r5hqf
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: agent
      uid: 2dc2a447-d5bb-4557-896e-d80846dceb66
    resourceVersion: "315"
    uid: d99f1ace-eae9-4241-b55a-c55bc8dfa59e
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - node-1
    containers:
    - image: startline.local/witness:a122b9680923
      imagePullPolicy: IfNotPresent
      name: agent
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-dxnph
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    volumes:
    - name: kube-api-access-dxnph
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: PodScheduled
    containerStatuses:
    - containerID: containerd://8f879e3d3f87e46ccf38811c050a9963164420b3dec79136410b423bca5cd97b
      image: startline.local/witness:a122b9680923
      imageID: sha256:a122b968092308cbccafd8f19cb1698d2cacc0f4f1298d21d132075202b0d832
      lastState: {}
      name: agent
      ready: true
      resources: {}
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T19:19:29Z"
      user:
        linux:
          gid: 0
          supplementalGroups:
          - 0
          uid: 65532
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-dxnph
        readOnly: true
        recursiveReadOnly: Disabled
    hostIP: 10.0.0.1
    hostIPs:
    - ip: 10.0.0.1
    observedGeneration: 1
    phase: Running
    podIP: 10.1.0.3
    podIPs:
    - ip: 10.1.0.3
    qosClass: BestEffort
    resources: {}
    startTime: "2027-01-02T19:19:29Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T19:19:29Z"
    generateName: web-5cfcff56fb-
    generation: 1
    labels:
      app: web
      pod-template-hash: 5cfcff56fb
    name: web-5cfcff56fb-g6sw4
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-5cfcff56fb
      uid: 0ef9c036-8da4-4555-aab3-0d7ae4cca8ce
    resourceVersion: "317"
    uid: 4b88e097-d22a-40a1-abd4-bfda27009d1a
  spec:
    containers:
    - envFrom:
      - configMapRef:
          name: settings
      image: startline.local/witness:a122b9680923
      imagePullPolicy: IfNotPresent
      name: web
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-lnlzw
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-lnlzw
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: PodScheduled
    containerStatuses:
    - containerID: containerd://150db87179ee96b06dffd2cba011f5d06a017da20dafdc7aa67dbfff570e57f6
      image: startline.local/witness:a122b9680923
      imageID: sha256:a122b968092308cbccafd8f19cb1698d2cacc0f4f1298d21d132075202b0d832
      lastState: {}
      name: web
      ready: true
      resources: {}
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T19:19:29Z"
      user:
        linux:
          gid: 0
          supplementalGroups:
          - 0
          uid: 65532
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-lnlzw
        readOnly: true
        recursiveReadOnly: Disabled
    hostIP: 10.0.0.1
    hostIPs:
    - ip: 10.0.0.1
    observedGeneration: 1
    phase: Running
    podIP: 10.1.0.4
    podIPs:
    - ip: 10.1.0.4
    qosClass: BestEffort
    resources: {}
    startTime: "2027-01-02T19:19:29Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-02T19:19:29Z"
    generateName: web-5cfcff56fb-
    generation: 1
    labels:
      app: web
      pod-template-hash: 5cfcff56fb
    name: web-5cfcff56fb-h4lt6
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-5cfcff56fb
      uid: 0ef9c036-8da4-4555-aab3-0d7ae4cca8ce
    resourceVersion: "307"
    uid: 9388b35a-81f9-4da1-bc28-5e3c55d0f728
  spec:
    containers:
    - envFrom:
      - configMapRef:
          name: settings
      image: startline.local/witness:a122b9680923
      imagePullPolicy: IfNotPresent
      name: web
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-5f668
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-5f668
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-02T19:19:29Z"
      observedGeneration: 1
      status: "True"
      type: PodScheduled
    containerStatuses:
    - containerID: containerd://145e55b321fe65680d3c3726d55b112d4d378139bd028c2f7960fdff44ced2c9
      image: startline.local/witness:a122b9680923
      imageID: sha256:a122b968092308cbccafd8f19cb1698d2cacc0f4f1298d21d132075202b0d832
      lastState: {}
      name: web
      ready: true
      resources: {}
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2027-01-02T19:19:29Z"
      user:
        linux:
          gid: 0
          supplementalGroups:
          - 0
          uid: 65532
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-5f668
        readOnly: true
        recursiveReadOnly: Disabled
    hostIP: 10.0.0.1
    hostIPs:
    - ip: 10.0.0.1
    observedGeneration: 1
    phase: Running
    podIP: 10.1.0.2
    podIPs:
    - ip: 10.1.0.2
    qosClass: BestEffort
    resources: {}
    startTime: "2027-01-02T19:19:29Z"
kind: List
metadata:
  resourceVersion: ""
---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"a":"b"},"kind":"ConfigMap","metadata":{"annotations":{},"name":"settings","namespace":"shop"}}
  creationTimestamp: "2027-01-02T19:19:29Z"
  name: settings
  namespace: shop
  resourceVersion: "262"
  uid: e09b7283-bba8-46c2-9aac-1a7315125493
