package observe

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/startline/startline/evidence"
)

// PodState keeps what checks need of a changed pod. It keeps no message and
// nothing of the containers' specs, which may hold a user's secrets.
func PodState(change Change) *evidence.PodState {
	state := &evidence.PodState{Name: change.Name, Deleted: change.Deleted, Late: change.Late}
	pod, ok := change.Object.(*corev1.Pod)
	if !ok {
		return state
	}
	state.Created, state.Node = pod.CreationTimestamp.Unix(), pod.Spec.NodeName
	state.Phase, state.Reason = string(pod.Status.Phase), pod.Status.Reason
	state.Terminating = pod.DeletionTimestamp != nil
	for _, gate := range pod.Spec.SchedulingGates {
		state.Gates = append(state.Gates, gate.Name)
	}
	for _, condition := range pod.Status.Conditions {
		holds := condition.Status == corev1.ConditionTrue
		switch {
		case condition.Type == corev1.PodReady:
			state.Ready = holds
		case condition.Type == corev1.PodScheduled && !holds, condition.Type == corev1.DisruptionTarget && holds:
			state.Reason = cmp.Or(state.Reason, condition.Reason)
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		state.Containers = append(state.Containers, containerState(&status))
	}
	state.Started = len(pod.Status.ContainerStatuses) == len(pod.Spec.Containers) &&
		!slices.ContainsFunc(pod.Status.ContainerStatuses, neverStarted)
	return state
}

// neverStarted holds for a container that ended without having run, as one does
// when its command is missing or its pod is rejected.
func neverStarted(status corev1.ContainerStatus) bool {
	ran := func(ended *corev1.ContainerStateTerminated) bool { return ended != nil && ended.StartedAt.Unix() > 0 }
	return status.State.Running == nil && !ran(status.State.Terminated) && !ran(status.LastTerminationState.Terminated)
}

func containerState(status *corev1.ContainerStatus) evidence.ContainerState {
	const idLength = 8
	_, id, _ := strings.Cut(status.ContainerID, "://")
	state := evidence.ContainerState{
		Name: status.Name, ID: strings.Clone(id[:min(len(id), idLength)]),
		Running: status.State.Running != nil, Exited: status.State.Terminated != nil,
		Probed: status.Started != nil && *status.Started, Ready: status.Ready, Restarts: status.RestartCount,
	}
	if waiting := status.State.Waiting; waiting != nil {
		state.Reason = waiting.Reason
	} else if ended := status.State.Terminated; ended != nil {
		state.Reason = ended.Reason
	}
	return state
}

// Containers keeps what checks need of a pod's spec, and nothing for a pod
// whose only container is a witness named main.
func Containers(pod *corev1.Pod, witnessImage string) []evidence.Container {
	var containers []evidence.Container
	for i, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		container := evidence.Container{Name: spec.Name}
		if spec.Image != witnessImage {
			container.Image = spec.Image
		}
		container.Startup, container.Readiness = timing(spec.StartupProbe), timing(spec.ReadinessProbe)
		if i < len(pod.Spec.InitContainers) {
			container.Kind = evidence.Init
			if spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways {
				container.Kind = evidence.Sidecar
			}
		}
		containers = append(containers, container)
	}
	if len(containers) == 1 && containers[0] == (evidence.Container{Name: evidence.MainContainer}) {
		return nil
	}
	return containers
}

func timing(probe *corev1.Probe) *evidence.ProbeTiming {
	const defaultPeriod = 10
	if probe == nil {
		return nil
	}
	return &evidence.ProbeTiming{Delay: probe.InitialDelaySeconds, Period: cmp.Or(probe.PeriodSeconds, defaultPeriod)}
}

// PullEvent returns the evidence in a kubelet's Pulling or Pulled event, or nil.
func PullEvent(change Change) *evidence.PullEvent {
	event, ok := change.Object.(*corev1.Event)
	if !ok || change.Deleted || event.Reason != "Pulling" && event.Reason != "Pulled" {
		return nil
	}
	// The field path is like "spec.containers{main}".
	_, container, _ := strings.Cut(strings.TrimSuffix(event.InvolvedObject.FieldPath, "}"), "{")
	return &evidence.PullEvent{Pod: event.InvolvedObject.Name, Container: container, Done: event.Reason == "Pulled"}
}
