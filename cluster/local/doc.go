// Package local runs a real cluster as child processes in private Linux
// namespaces: etcd, the API server, the scheduler, the controller manager and,
// on each node, containerd and the kubelet. It needs root, and no daemon or
// image registry.
//
// The cluster has every ability of package cluster. A simulated one, whose
// nodes KWOK plays, has only [cluster.ProgramHost]. All of its state is in
// memory, and it ends with the calling process, even after SIGKILL.
package local
