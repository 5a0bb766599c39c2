package workloads

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// volumeName names the volume, and the ConfigMap or Secret behind it.
const volumeName = "startline-data"

// Objects returns what must exist before the case's pods can mount their
// volume. Cases with the same need return the same object.
func (c Case) Objects(namespace string) []runtime.Object {
	meta := metav1.ObjectMeta{Name: volumeName, Namespace: namespace}
	data := map[string]string{"key": "value"}
	switch c.Volume {
	case ConfigMap, Projected:
		return []runtime.Object{&corev1.ConfigMap{ObjectMeta: meta, Data: data}}
	case Secret:
		return []runtime.Object{&corev1.Secret{ObjectMeta: meta, StringData: data}}
	default:
		return nil
	}
}

func (v Volume) source() (source corev1.VolumeSource, ok bool) {
	configMap := corev1.LocalObjectReference{Name: volumeName}
	podName := []corev1.DownwardAPIVolumeFile{{Path: "name", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}
	switch v {
	case EmptyDir:
		source.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case ConfigMap:
		source.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: configMap}
	case Secret:
		source.Secret = &corev1.SecretVolumeSource{SecretName: volumeName}
	case DownwardAPI:
		source.DownwardAPI = &corev1.DownwardAPIVolumeSource{Items: podName}
	case Projected:
		source.Projected = &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
			{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: configMap}},
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: podName}},
		}}
	case HostPath:
		// Every node has it, and it shows the pod nothing of the node.
		source.HostPath = &corev1.HostPathVolumeSource{Path: "/dev/null", Type: new(corev1.HostPathCharDev)}
	default:
		return source, false
	}
	return source, true
}
