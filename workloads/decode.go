package workloads

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
)

// decoder fills a Scenario or a Kubernetes object from one document. Unlike
// the libraries' decoders it goes on after a fault, knows the line of each,
// and leaves the values of a manifest out of its messages.
type decoder struct {
	problems *problems
	// manifest is the kind of a Kubernetes object, and empty for a scenario.
	manifest string
	// lines and failed are keyed by the path of a scenario's field.
	lines  map[string]int
	failed map[string]bool
}

const maxListLength = 1000

// ignored are the fields of a manifest that only a cluster writes. A newer
// cluster than we know may have written them.
var ignored = []string{"status", "managedFields", "ephemeralContainers"}

func (d *decoder) decodeRoot(node *yaml.Node, into any) {
	d.decode(node, d.manifest, reflect.ValueOf(into).Elem())
}

func (d *decoder) fail(node *yaml.Node, path, format string, args ...any) {
	d.problems.addAt(node.Line, path, format, args...)
	if d.manifest == "" {
		d.failed[path] = true
	}
}

// line returns that of a field or, if the file lacks it, of its nearest parent.
func (d *decoder) line(path string) int {
	for d.lines[path] == 0 && path != "" {
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
	return d.lines[path]
}

func (d *decoder) decode(node *yaml.Node, path string, into reflect.Value) {
	if d.manifest == "" && d.lines[path] == 0 {
		d.lines[path] = node.Line
	}
	_, readsItself := into.Addr().Interface().(json.Unmarshaler)
	switch kind := into.Kind(); {
	case d.problems.full():
	case isNull(node) || node.Kind == yaml.SequenceNode && len(node.Content) == 0 && kind == reflect.Slice:
		if d.manifest == "" && !mayBeEmpty(into.Type()) {
			d.fail(node, path, "has no value")
		}
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(node, path, into.Elem())
	case into.Type() == reflect.TypeFor[Params]():
		into.Set(reflect.ValueOf(d.decodeParams(node, path)))
	case kind == reflect.Slice && into.Type() != reflect.TypeFor[[]byte]():
		d.decodeList(node, path, into)
	case readsItself || kind != reflect.Struct && kind != reflect.Map:
		d.decodeScalar(node, path, into)
	case node.Kind != yaml.MappingNode:
		d.fail(node, path, "want a mapping of names to values")
	case kind == reflect.Map:
		d.decodeMap(node, path, into)
	default:
		d.decodeStruct(node, path, into)
	}
}

// mayBeEmpty is true of a scenario's sections, whose lines may all be commented out.
func mayBeEmpty(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Map || t.Kind() == reflect.Slice && mayBeEmpty(t.Elem())
}

func (d *decoder) decodeList(node *yaml.Node, path string, into reflect.Value) {
	if d.manifest != "" && node.Kind != yaml.SequenceNode {
		d.fail(node, path, "want a list")
		return
	}
	items := asList(node)
	if len(items) > maxListLength {
		d.fail(node, path, "has %d items; the limit is %d", len(items), maxListLength)
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		d.decode(item, element(path, i), into.Index(i))
	}
}

func (d *decoder) decodeMap(node *yaml.Node, path string, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for key, value := range entries(node) {
		name := reflect.ValueOf(key.Value).Convert(into.Type().Key())
		if into.MapIndex(name).IsValid() {
			d.fail(key, path, "has the same key twice")
		}
		entry := reflect.New(into.Type().Elem()).Elem()
		d.decode(value, path, entry)
		into.SetMapIndex(name, entry)
	}
}

func (d *decoder) decodeStruct(node *yaml.Node, path string, into reflect.Value) {
	fields := fieldsOf(into.Type())
	var written []string
	for key, value := range entries(node) {
		name, known := canonical(key.Value, fields.names)
		switch {
		case d.problems.full():
			return
		case !known:
			d.unknownField(key, path, fields.names)
		case slices.Contains(written, name):
			d.fail(key, child(path, name), "is given twice")
		case !slices.Contains(ignored, name):
			written = append(written, name)
			if d.manifest == "" {
				d.lines[child(path, name)] = key.Line
			}
			d.decode(value, child(path, name), into.FieldByIndex(fields.index[name]))
		}
	}
	if matrix, ok := into.Addr().Interface().(*Matrix); ok {
		matrix.written = written
	}
}

func (d *decoder) unknownField(key *yaml.Node, path string, valid []string) {
	shown := " " + quote(key.Value)
	if d.manifest == "Secret" || strings.Contains(path, ".env") {
		shown = "" // a stray comma or colon turns part of a value into a key
	}
	advice := suggest(key.Value, valid)
	if _, ok := canonical(key.Value, fieldsOf(reflect.TypeFor[Matrix]()).names); ok && path == "" {
		advice = "it belongs under matrix"
	}
	d.problems.addAt(key.Line, path, "unknown field%s; %s", shown, advice)
}

// decodeParams reads them as a matrix, so that 60s and 1m name the same cases.
func (d *decoder) decodeParams(node *yaml.Node, path string) Params {
	var m Matrix
	d.decode(node, path, reflect.ValueOf(&m).Elem())
	if m.size() > 1 {
		d.fail(node, path, "want one value for each dimension; write a threshold for each")
		return nil
	}
	return m.combinations()[0].Params
}

func (d *decoder) decodeScalar(node *yaml.Node, path string, into reflect.Value) {
	switch {
	case node.Kind != yaml.ScalarNode:
		d.fail(node, path, "want a single value")
	case d.manifest == "":
		if err := setScalar(into, strings.TrimSpace(node.Value)); err != nil {
			d.fail(node, path, "%s %v", quote(node.Value), err)
		}
	case setManifestScalar(into, node) != nil:
		wanted := into.Type().Name()
		if into.Kind() == reflect.Slice {
			wanted = "base64 string"
		}
		d.fail(node, path, "is not a valid %s", wanted)
	}
}

// quantityPattern bounds the digits, since parsing 1e-999999999 takes hours.
var quantityPattern = regexp.MustCompile(`^[-+]?[\d.]{1,40}([eE][-+]?\d{1,2}|[A-Za-z]{0,2})$`)

func setManifestScalar(into reflect.Value, node *yaml.Node) (err error) {
	switch target := into.Addr().Interface().(type) {
	case *resource.Quantity:
		if !quantityPattern.MatchString(node.Value) {
			return resource.ErrFormatWrong
		}
		*target, err = resource.ParseQuantity(node.Value)
		return err
	case json.Unmarshaler:
		if node.Tag == "!!int" {
			return target.UnmarshalJSON([]byte(node.Value))
		}
		return target.UnmarshalJSON(fmt.Appendf(nil, "%q", node.Value))
	case *[]byte:
		*target, err = base64.StdEncoding.DecodeString(node.Value)
		return err
	default:
		if into.CanInt() && node.Tag != "!!int" {
			return strconv.ErrSyntax // Decode would cut 0.5 to 0
		}
		return node.Decode(target)
	}
}

// fields are those of a struct, by their names in a file.
type fields struct {
	names []string
	index map[string][]int
}

var fieldCache sync.Map // reflect.Type to fields

func fieldsOf(t reflect.Type) fields {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(fields)
	}
	index := map[string][]int{}
	for field := range t.Fields() {
		if name := fileName(field); name != "" {
			index[name] = field.Index
		} else if field.Anonymous {
			for name, inner := range fieldsOf(field.Type).index {
				index[name] = slices.Concat(field.Index, inner)
			}
		}
	}
	all := fields{slices.Sorted(maps.Keys(index)), index}
	fieldCache.Store(t, all)
	return all
}
