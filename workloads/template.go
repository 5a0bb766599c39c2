package workloads

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// manifestTimeout allows for a real image and a real program.
const manifestTimeout = 5 * 60 * second

// assignedKeys begin the labels and annotations that tie a pod to its
// controller, queue, address or run. The last-applied one repeats its environment.
var assignedKeys = []string{
	"pod-template-hash", "pod-template-generation", "controller-revision-hash", "controller-uid", "job-name",
	"batch.kubernetes.io/", "apps.kubernetes.io/", "statefulset.kubernetes.io/", "topology.kubernetes.io/",
	"kubectl.kubernetes.io/", "kubernetes.io/config.", "kueue.x-k8s.io/", "startline.dev/",
	"cni.projectcalico.org/", "k8s.v1.cni.cncf.io/network-status", "k8s.ovn.org/",
}

// adoptTemplate turns the user's pod, which may have come from a cluster, into
// one that can start afresh in a namespace of its own and affects no other.
func (s *Scenario) adoptTemplate() {
	s.Template.ObjectMeta = metav1.ObjectMeta{Labels: unassigned(s.Template.Labels), Annotations: unassigned(s.Template.Annotations)}
	spec := &s.Template.Spec
	spec.NodeName, spec.Priority, spec.PreemptionPolicy, spec.Overhead = "", nil, nil, nil
	spec.ServiceAccountName, spec.DeprecatedServiceAccount = cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount), ""
	dropInjectedToken(spec)
	dropNodePin(spec)

	if spec.PriorityClassName != "" {
		spec.PriorityClassName = ""
		s.note("priorityClassName is left out, so that no pod is preempted")
	}
	if len(spec.SchedulingGates)+len(spec.ReadinessGates) > 0 {
		spec.SchedulingGates, spec.ReadinessGates = nil, nil
		s.note("scheduling and readiness gates are left out, since nothing would lift them")
	}
	if a := cmp.Or(spec.Affinity, &corev1.Affinity{}); a.PodAffinity != nil || a.PodAntiAffinity != nil || len(spec.TopologySpreadConstraints) > 0 {
		a.PodAffinity, a.PodAntiAffinity, spec.TopologySpreadConstraints = nil, nil, nil
		s.note("pod affinity and topology spread are left out, since they depend on other pods and can repel them")
	}
	for i, volume := range spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			spec.Volumes[i].VolumeSource = corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
			s.note("volume %s is an emptyDir in place of its claim, so attaching it is not timed", quote(volume.Name))
		}
	}

	s.Timeout = manifestTimeout
	for _, c := range containers(spec) {
		s.Timeout = max(s.Timeout, manifestTimeout+firstProbeBy(c.StartupProbe)+firstProbeBy(c.ReadinessProbe))
		if spec.HostNetwork || slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 }) {
			s.Resident = 1 // two such pods cannot share a node
		}
	}
}

func (s *Scenario) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// firstProbeBy is when the probe has come at the latest, up to an hour.
func firstProbeBy(probe *corev1.Probe) Duration {
	if probe == nil {
		return 0
	}
	return min(max(Duration(probe.InitialDelaySeconds)+Duration(probe.PeriodSeconds), 0), 3600) * second
}

func unassigned(keyed map[string]string) map[string]string {
	maps.DeleteFunc(keyed, func(key, _ string) bool {
		return slices.ContainsFunc(assignedKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	return keyed
}

// dropInjectedToken removes the volume that admission adds, and will add again.
func dropInjectedToken(spec *corev1.PodSpec) {
	const prefix = "kube-api-access-"
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, prefix) })
	for _, c := range containers(spec) {
		c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(m.Name, prefix) })
	}
}

// dropNodePin removes the affinity by which a DaemonSet ties a pod to one node.
func dropNodePin(spec *corev1.PodSpec) {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return
	}
	required := &spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if *required != nil && slices.ContainsFunc((*required).NodeSelectorTerms, func(t corev1.NodeSelectorTerm) bool { return len(t.MatchFields) > 0 }) {
		*required = nil
	}
}

func containers(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}
