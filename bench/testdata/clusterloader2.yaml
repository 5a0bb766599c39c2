name: plain
namespace: {number: 1, deleteAutomanagedNamespaces: [[not .Leave]]}
tuningSets:
  - {name: steady, qpsLoad: {qps: [[.Rate]]}}
steps:
  - measurements:
      - {Identifier: plain, Method: PodStartupLatency, Params: {action: start, labelSelector: group = plain, threshold: 10m}}
  - phases:
      - namespaceRange: {min: 1, max: 1}
        replicasPerNamespace: [[.Pods]]
        tuningSet: steady
        objectBundle: [{basename: plain, objectTemplatePath: pod.yaml}]
  - measurements:
      - {Identifier: running, Method: WaitForRunningPods, Params: {desiredPodCount: [[.Pods]], labelSelector: group = plain, timeout: 10m}}
  - measurements:
      - {Identifier: plain, Method: PodStartupLatency, Params: {action: gather}}
