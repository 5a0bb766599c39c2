// Package kubeletconfig reads and merges layers of KubeletConfiguration.
package kubeletconfig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/configfile"
)

const (
	apiVersion = "kubelet.config.k8s.io/v1beta1"
	kind       = "KubeletConfiguration"
)

// Header is the layer that makes a merged configuration a whole file.
const Header = "apiVersion: " + apiVersion + "\nkind: " + kind + "\n"

// FromOptions returns the user's layer: the --kubelet-config file with
// --feature-gates laid over it. It is nil when neither is given.
func FromOptions(options cluster.Options) ([]byte, error) {
	var layers [][]byte
	if options.KubeletConfig != "" {
		layer, err := configfile.Read(options.KubeletConfig, metav1.TypeMeta{APIVersion: apiVersion, Kind: kind})
		if err != nil {
			return nil, fmt.Errorf("--kubelet-config %s: %w", options.KubeletConfig, err)
		}
		layers = append(layers, layer)
	}
	if len(options.FeatureGates) > 0 {
		layer, err := json.Marshal(map[string]map[string]bool{"featureGates": options.FeatureGates})
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	if layers == nil {
		return nil, nil
	}
	return Merge(layers...)
}

// Merge lays each layer over those before it, as [configfile.Merge] does.
func Merge(layers ...[]byte) ([]byte, error) {
	merged, err := configfile.Merge(layers...)
	if err != nil {
		return nil, fmt.Errorf("kubelet configuration: %w", err)
	}
	return merged, nil
}

// Describe returns a layer as it may be stored in evidence: without the two
// fields that can hold a credential.
func Describe(layer []byte) (string, error) {
	if len(layer) == 0 {
		return "", nil
	}
	safe, err := Merge(layer, []byte("{staticPodURL: null, staticPodURLHeader: null}"))
	return string(safe), err
}

var unknownField = regexp.MustCompile(`unknown field \\"((?:[^\\]*\.)?([^\\.]+))\\"`)

// CheckObeyed turns a kubelet's warning about a field of the user's layer that it
// does not know into an error, or a typo would measure the default. An older
// kubelet may also not know some of kubeadm's.
func CheckObeyed(layer, kubeletLog []byte) error {
	for _, match := range unknownField.FindAllSubmatch(kubeletLog, -1) {
		if bytes.Contains(layer, fmt.Appendf(nil, "%s:", match[2])) {
			return fmt.Errorf("the kubelet ignores part of --kubelet-config: unknown field %q", match[1])
		}
	}
	return nil
}
