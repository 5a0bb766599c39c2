// Package kubeletconfig reads and merges layers of KubeletConfiguration. A
// layer is YAML with any of the configuration's fields. Which fields exist is
// for the kubelet under test to say, since it may be newer than this program.
package kubeletconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	jsonpatch "github.com/evanphx/json-patch/v5"
	yamlv2 "go.yaml.in/yaml/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/startline/startline/cluster"
)

// MaxSize is the largest file that is read.
const MaxSize = 1 << 20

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
		layer, err := read(options.KubeletConfig)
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

// Merge lays each layer over those before it. Maps are merged, lists are
// replaced, null removes a field, and an empty layer changes nothing.
func Merge(layers ...[]byte) ([]byte, error) {
	merged := []byte("{}")
	for _, layer := range layers {
		patch, err := yaml.YAMLToJSONStrict(layer)
		if err != nil {
			return nil, fmt.Errorf("kubelet configuration: %w", err)
		}
		if string(patch) == "null" {
			continue
		}
		if patch[0] != '{' {
			return nil, errors.New("kubelet configuration: expected fields, such as `maxPods: 250`")
		}
		if merged, err = jsonpatch.MergePatch(merged, patch); err != nil {
			return nil, fmt.Errorf("kubelet configuration: %w", err)
		}
	}
	return yaml.JSONToYAML(merged)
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

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("larger than %d MiB", MaxSize>>20)
	}
	layer, err := onlyDocument(data)
	if err != nil {
		return nil, err
	}
	var meta metav1.TypeMeta
	if err := yaml.Unmarshal(layer, &meta); err != nil {
		return nil, err
	}
	if meta.Kind != "" && meta.Kind != kind {
		return nil, fmt.Errorf("kind is %q, expected %s", meta.Kind, kind)
	}
	if meta.APIVersion != "" && meta.APIVersion != apiVersion {
		return nil, fmt.Errorf("apiVersion is %q, expected %s", meta.APIVersion, apiVersion)
	}
	return layer, nil
}

// onlyDocument returns the one YAML document that has fields. The kubelet
// would silently drop a second.
func onlyDocument(data []byte) ([]byte, error) {
	decoder := yamlv2.NewDecoder(bytes.NewReader(data))
	decoder.SetStrict(true)
	var documents []map[string]any
	for {
		var document map[string]any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("not a %s: %w", kind, err)
		}
		if len(document) > 0 {
			documents = append(documents, document)
		}
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("holds %d YAML documents with fields, expected one", len(documents))
	}
	return yamlv2.Marshal(documents[0])
}
