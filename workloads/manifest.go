package workloads

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

const podsOfManifest = 3

var (
	workloadKinds = []string{"Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob"}
	manifestKinds = slices.Concat(workloadKinds, []string{"ConfigMap", "Secret", "ServiceAccount"})
)

type object interface {
	runtime.Object
	metav1.Object
}

// manifest is a Kubernetes object of the user's file.
type manifest struct {
	object
	kind string
	line int
}

func newObject(kind string) object {
	return map[string]object{
		"Pod": &corev1.Pod{}, "Deployment": &appsv1.Deployment{}, "ReplicaSet": &appsv1.ReplicaSet{},
		"StatefulSet": &appsv1.StatefulSet{}, "DaemonSet": &appsv1.DaemonSet{},
		"Job": &batchv1.Job{}, "CronJob": &batchv1.CronJob{},
		"ConfigMap": &corev1.ConfigMap{}, "Secret": &corev1.Secret{}, "ServiceAccount": &corev1.ServiceAccount{},
	}[kind]
}

// template returns the manifest's pod, or nil if it holds none.
func (m manifest) template() *corev1.PodTemplateSpec {
	switch o := m.object.(type) {
	case *corev1.Pod:
		return &corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec}
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.ReplicaSet:
		return &o.Spec.Template
	case *appsv1.DaemonSet:
		return &o.Spec.Template
	case *batchv1.Job:
		return &o.Spec.Template
	case *batchv1.CronJob:
		return &o.Spec.JobTemplate.Spec.Template
	case *appsv1.StatefulSet:
		return withClaims(o)
	default:
		return nil
	}
}

// withClaims adds the volumes that the StatefulSet controller would.
func withClaims(set *appsv1.StatefulSet) *corev1.PodTemplateSpec {
	template := set.Spec.Template.DeepCopy()
	for _, claim := range set.Spec.VolumeClaimTemplates {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
		template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
	}
	return template
}

func (f *file) readManifest(node *yaml.Node, h header) {
	if strings.Contains(h.apiVersion, ".") {
		return // another group's Job or StatefulSet is not the one we know
	}
	kind, known := canonical(h.kind, manifestKinds)
	if !known {
		// Node is two edits from Pod, and no slip.
		if meant, ok := nearest(kind, manifestKinds); ok && !strings.EqualFold(kind, "Node") {
			f.problems.addAt(lookUp(node, "kind").Line, "kind", "unknown kind; did you mean %s?", meant)
		}
		return
	}
	m := manifest{newObject(kind), kind, node.Line}
	d := decoder{problems: &f.problems, manifest: kind}
	d.decodeRoot(node, m.object)
	f.manifests = append(f.manifests, m)
}

// addWorkloads makes a scenario of each manifest that holds a pod.
func (f *file) addWorkloads() {
	support := f.supportingObjects()
	covered := map[types.UID]bool{}
	for _, m := range f.manifests {
		covered[m.GetUID()] = true
	}
	for _, m := range f.manifests {
		template := m.template()
		if template == nil || len(f.scenarios) > MaxScenarios {
			continue
		}
		// The output of "kubectl get all" has the same pod as a Deployment, a
		// ReplicaSet and each of its replicas.
		if owner := metav1.GetControllerOf(m); owner != nil && owner.UID != "" && slices.Contains(workloadKinds, owner.Kind) {
			if covered[owner.UID] {
				continue
			}
			covered[owner.UID] = m.kind == "Pod"
		}
		s := Scenario{Name: f.freeName(m), Pods: podsOfManifest, Template: template}
		s.adoptTemplate()
		f.checkContainers(m, template.Spec)
		f.checkReferences(m, template.Spec, support)
		support.ensureAccount(template.Spec.ServiceAccountName)
		f.scenarios = append(f.scenarios, s.WithDefaults())
	}
	for i, s := range f.scenarios {
		if s.Template != nil {
			f.scenarios[i].Objects = support.objects
		}
	}
}

func (f *file) checkContainers(m manifest, spec corev1.PodSpec) {
	if len(spec.Containers) == 0 {
		f.problems.addAt(m.line, m.kind, "its pod has no containers")
	}
	if slices.ContainsFunc(containers(&spec), func(c *corev1.Container) bool { return c.Name == "" || c.Image == "" }) {
		f.problems.addAt(m.line, m.kind, "each container needs a name and an image")
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// freeName makes a scenario's name of the manifest's, with room for a pod's suffix.
func (f *file) freeName(m manifest) string {
	base := notInName.ReplaceAllString(strings.ToLower(cmp.Or(m.GetGenerateName(), m.GetName())), "-")
	base = cmp.Or(strings.Trim(fmt.Sprintf("%.40s", base), "-"), strings.ToLower(m.kind))
	name := base
	for n := 2; f.taken(name); n++ {
		name = fmt.Sprint(base, "-", n)
	}
	return name
}
