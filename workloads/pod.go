package workloads

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	// Gate is the scheduling gate that holds the pods of a schedulingGate case.
	Gate = "startline.dev/hold"
	// AnchorLabel releases a pod of an unschedulable case: it can be scheduled
	// only beside a pod on which this label has its name.
	AnchorLabel = "startline.dev/anchor"
	// MainContainer is the container that has the case's image and probes.
	MainContainer = "main"
)

// PodOptions are what a run decides about a pod.
type PodOptions struct {
	Name, Namespace string
	// WitnessImage is the image of every container that has no other.
	WitnessImage string
	// Image is that of the main container, InitImage that of the plain init containers.
	Image, InitImage string
	PriorityClass    string

	NodeSelector, Labels map[string]string
}

// Pod builds one pod of the case: the scenario's Template if it has one, and
// else a pod of witnesses.
func (s Scenario) Pod(c Case, o PodOptions) *corev1.Pod {
	pod := &corev1.Pod{}
	if s.Template != nil {
		template := s.Template.DeepCopy()
		pod.ObjectMeta, pod.Spec = template.ObjectMeta, template.Spec
	} else {
		pod.Spec = c.witnessSpec(o)
	}
	pod.Name, pod.Namespace = o.Name, o.Namespace
	pod.Labels = labels.Merge(pod.Labels, o.Labels)
	pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, o.NodeSelector)
	pod.Spec.PriorityClassName = cmp.Or(o.PriorityClass, pod.Spec.PriorityClassName)
	if c.SchedulingGate > 0 {
		pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: Gate})
	}
	if c.Unschedulable > 0 {
		pod.Spec.Affinity = besideAnchor(o.Name)
	}
	if s.Customize != nil {
		s.Customize(pod)
	}
	return pod
}

func (c Case) witnessSpec(o PodOptions) corev1.PodSpec {
	spec := corev1.PodSpec{
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		// With 0 the API object would vanish while the containers still run.
		TerminationGracePeriodSeconds: new(int64(1)),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			RunAsUser:      new(int64(65532)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	for i := range c.InitContainers {
		container := witnessContainer(fmt.Sprint("init-", i+1), cmp.Or(o.InitImage, o.WitnessImage))
		container.Args = []string{"-run=" + c.InitRuntime.String()}
		spec.InitContainers = append(spec.InitContainers, container)
	}
	for i := range c.Sidecars {
		sidecar := witnessContainer(fmt.Sprint("sidecar-", i+1), o.WitnessImage)
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		if i == 0 && c.probesSidecar() {
			sidecar.StartupProbe = sidecarProbe()
		}
		spec.InitContainers = append(spec.InitContainers, sidecar)
	}

	main := witnessContainer(MainContainer, cmp.Or(o.Image, o.WitnessImage))
	c.addProbes(&main)
	if c.Restarts() {
		main.Args = append(main.Args, "-crashable")
	}
	if source, ok := c.Volume.source(); ok {
		spec.Volumes = []corev1.Volume{{Name: volumeName, VolumeSource: source}}
		main.VolumeMounts = []corev1.VolumeMount{{Name: volumeName, MountPath: "/data", ReadOnly: true}}
	}
	spec.Containers = []corev1.Container{main}
	for i := 2; i <= c.Containers; i++ {
		spec.Containers = append(spec.Containers, witnessContainer(fmt.Sprint(MainContainer, "-", i), o.WitnessImage))
	}
	if c.Exits() {
		spec.RestartPolicy = corev1.RestartPolicyNever
		for i := range spec.Containers {
			spec.Containers[i].Args = []string{"-run=" + c.Runtime.String()}
		}
	}
	return spec
}

func witnessContainer(name, image string) corev1.Container {
	return corev1.Container{
		Name:            name,
		Image:           image,
		ImagePullPolicy: corev1.PullIfNotPresent,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func besideAnchor(pod string) *corev1.Affinity {
	return &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{AnchorLabel: pod}},
			TopologyKey:   corev1.LabelHostname,
		}},
	}}
}
