package workloads

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// reference names an object in the run's namespace.
type reference struct{ kind, name string }

// inEveryNamespace are the objects that Kubernetes creates.
var inEveryNamespace = map[reference]bool{{"ServiceAccount", "default"}: true, {"ConfigMap", "kube-root-ca.crt"}: true}

// support is the objects of a file that its pods may refer to.
type support struct {
	objects []runtime.Object
	has     map[reference]bool
}

func (f *file) supportingObjects() *support {
	s := &support{has: map[reference]bool{}}
	for _, m := range f.manifests {
		ref, fresh := reference{m.kind, m.GetName()}, freshCopy(m.object)
		switch {
		case fresh == nil || inEveryNamespace[ref]:
		case ref.name == "":
			f.problems.addAt(m.line, m.kind, "has no metadata.name")
		case s.has[ref]:
			f.problems.addAt(m.line, m.kind, "an earlier one is also named %s, and all go to one namespace", quote(ref.name))
		default:
			s.has[ref], s.objects = true, append(s.objects, fresh)
		}
	}
	return s
}

// freshCopy keeps the name and content of a supporting object, and returns nil
// for any other. Labels and annotations go, since operators act on them
// across namespaces, for example to copy a Secret.
func freshCopy(o object) runtime.Object {
	meta := metav1.ObjectMeta{Name: o.GetName()}
	switch o := o.(type) {
	case *corev1.ConfigMap:
		return &corev1.ConfigMap{ObjectMeta: meta, Data: o.Data, BinaryData: o.BinaryData}
	case *corev1.Secret:
		fresh := &corev1.Secret{ObjectMeta: meta, Type: o.Type, Data: o.Data, StringData: o.StringData}
		if o.Type == corev1.SecretTypeServiceAccountToken {
			fresh.Type = corev1.SecretTypeOpaque // its account is not in the run's namespace
		}
		return fresh
	case *corev1.ServiceAccount:
		return &corev1.ServiceAccount{ObjectMeta: meta, ImagePullSecrets: o.ImagePullSecrets, AutomountServiceAccountToken: o.AutomountServiceAccountToken}
	default:
		return nil
	}
}

// ensureAccount adds an account that the file lacks, without which the pod would be refused.
func (s *support) ensureAccount(name string) {
	if ref := (reference{"ServiceAccount", name}); name != "" && !s.has[ref] && !inEveryNamespace[ref] {
		s.has[ref], s.objects = true, append(s.objects, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
}

// checkReferences reports now what would otherwise hold the pod until its timeout.
func (f *file) checkReferences(m manifest, spec corev1.PodSpec, s *support) {
	reported := map[reference]bool{}
	visitReferences(spec, func(kind, name string, optional *bool) {
		ref := reference{kind, name}
		if s.has[ref] || inEveryNamespace[ref] || reported[ref] || optional != nil && *optional {
			return
		}
		reported[ref] = true
		f.problems.addAt(m.line, m.kind, "needs the %s %s; add it to this file, since the pod runs in a new namespace", kind, quote(name))
	})
}

func visitReferences(spec corev1.PodSpec, visit func(kind, name string, optional *bool)) {
	for _, volume := range spec.Volumes {
		if r := volume.ConfigMap; r != nil {
			visit("ConfigMap", r.Name, r.Optional)
		}
		if r := volume.Secret; r != nil {
			visit("Secret", r.SecretName, r.Optional)
		}
		for _, source := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
			if r := source.ConfigMap; r != nil {
				visit("ConfigMap", r.Name, r.Optional)
			}
			if r := source.Secret; r != nil {
				visit("Secret", r.Name, r.Optional)
			}
		}
	}
	for _, c := range containers(&spec) {
		for _, source := range c.EnvFrom {
			if r := source.ConfigMapRef; r != nil {
				visit("ConfigMap", r.Name, r.Optional)
			}
			if r := source.SecretRef; r != nil {
				visit("Secret", r.Name, r.Optional)
			}
		}
		for _, env := range c.Env {
			source := cmp.Or(env.ValueFrom, &corev1.EnvVarSource{})
			if r := source.ConfigMapKeyRef; r != nil {
				visit("ConfigMap", r.Name, r.Optional)
			}
			if r := source.SecretKeyRef; r != nil {
				visit("Secret", r.Name, r.Optional)
			}
		}
	}
}
