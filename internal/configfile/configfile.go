// Package configfile reads and merges layers of a component's configuration. A
// layer is YAML with any of the configuration's fields. Which fields exist is
// for the component under test to say, since it may be newer than this program.
package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	jsonpatch "github.com/evanphx/json-patch/v5"
	yamlv2 "go.yaml.in/yaml/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// MaxSize is the largest file that is read.
const MaxSize = 1 << 20

// Merge lays each layer over those before it. Maps are merged, lists are
// replaced, null removes a field, and an empty layer changes nothing.
func Merge(layers ...[]byte) ([]byte, error) {
	merged := []byte("{}")
	for _, layer := range layers {
		patch, err := yaml.YAMLToJSONStrict(layer)
		if err != nil {
			return nil, err
		}
		if string(patch) == "null" {
			continue
		}
		if patch[0] != '{' {
			return nil, errors.New("expected fields, such as `name: value`")
		}
		if merged, err = jsonpatch.MergePatch(merged, patch); err != nil {
			return nil, err
		}
	}
	return yaml.JSONToYAML(merged)
}

// Read returns the layer in a file, which may leave out its apiVersion and kind.
func Read(path string, expected metav1.TypeMeta) ([]byte, error) {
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
	layer, err := onlyDocument(data, expected.Kind)
	if err != nil {
		return nil, err
	}
	var meta metav1.TypeMeta
	if err := yaml.Unmarshal(layer, &meta); err != nil {
		return nil, err
	}
	if meta.Kind != "" && meta.Kind != expected.Kind {
		return nil, fmt.Errorf("kind is %q, expected %s", meta.Kind, expected.Kind)
	}
	if meta.APIVersion != "" && meta.APIVersion != expected.APIVersion {
		return nil, fmt.Errorf("apiVersion is %q, expected %s", meta.APIVersion, expected.APIVersion)
	}
	return layer, nil
}

// onlyDocument returns the one YAML document that has fields. A component
// would silently drop a second.
func onlyDocument(data []byte, kind string) ([]byte, error) {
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
