package workloads

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "rewrite the schema and the manual's tables from the types")

const (
	schemaFile = "../docs/scenario.schema.json"
	manualFile = "../docs/scenarios.md"
)

func assertGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	assert.Equal(t, want, readFile(t, path), "run: go test ./workloads -update")
}

func TestSchemaFollowsTheTypes(t *testing.T) {
	data, err := json.MarshalIndent(readDescriptions(t).schema(), "", "  ")
	require.NoError(t, err)
	assertGenerated(t, schemaFile, string(data)+"\n")
}

func TestManualFollowsTheTypes(t *testing.T) {
	manual, described := readFile(t, manualFile), readDescriptions(t)
	for _, of := range []reflect.Type{reflect.TypeFor[Scenario](), reflect.TypeFor[Matrix](), reflect.TypeFor[Threshold]()} {
		start, end := "<!-- "+of.Name()+" -->\n", "<!-- end -->"
		table := regexp.MustCompile("(?s)" + start + ".*?" + end)
		require.Regexp(t, table, manual)
		manual = table.ReplaceAllLiteralString(manual, start+described.table(of)+end)
	}
	assertGenerated(t, manualFile, manual)
}

func TestSchemaAndParseAgree(t *testing.T) {
	schema, err := readDescriptions(t).schema().Resolve(nil)
	require.NoError(t, err)
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readFile(t, manualFile))[1]
	for text, valid := range map[string]bool{
		example:                               true,
		readFile(t, "testdata/scenario.yaml"): true,
		preamble + "matrix: {imageSize: [0, 1.5Gi], schedulingGate: 1m30s}": true,
		preamble + "pods: 0":                        false,
		preamble + "pod: 1":                         false,
		preamble + "timeout: 5":                     false,
		preamble + "matrix: {volume: [nfs]}":        false,
		preamble + "matrix: {imageSize: 10m}":       false,
		preamble + "thresholds: [{measure: ready}]": false,
	} {
		var document map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(text), &document))
		assert.Equal(t, valid, schema.Validate(document) == nil, text)
		_, err := Parse("f.yaml", []byte(text))
		assert.Equal(t, valid, err == nil, text)
	}
}

// descriptions are the comments of the fields in scenario.go, by "Type.Field".
type descriptions map[string]string

func readDescriptions(t *testing.T) descriptions {
	source, err := parser.ParseFile(token.NewFileSet(), "scenario.go", nil, parser.ParseComments)
	require.NoError(t, err)
	described := descriptions{}
	var owner string
	for node := range ast.Preorder(source) {
		if spec, ok := node.(*ast.TypeSpec); ok {
			owner = spec.Name.Name
		} else if field, ok := node.(*ast.Field); ok && field.Doc != nil {
			text := strings.Join(strings.Fields(field.Doc.Text())[2:], " ") // after "Pods is"
			described[owner+"."+field.Names[0].Name] = strings.ToUpper(text[:1]) + text[1:]
		}
	}
	return described
}

func (d descriptions) schema() *jsonschema.Schema {
	root := d.object(reflect.TypeFor[Scenario](), d.value)
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "startline scenario"
	root.Properties["apiVersion"].Const = new(any(APIVersion))
	root.Properties["kind"].Const = new(any(Kind))
	root.Properties["name"].Pattern = `^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	root.Defs = map[string]*jsonschema.Schema{
		"Threshold": d.object(reflect.TypeFor[Threshold](), d.value),
		"Params": d.object(reflect.TypeFor[Matrix](), func(of reflect.Type, tag reflect.StructTag) *jsonschema.Schema {
			return d.value(of.Elem(), tag)
		}),
		"Matrix": d.object(reflect.TypeFor[Matrix](), func(of reflect.Type, tag reflect.StructTag) *jsonschema.Schema {
			list := d.value(of, tag)
			list.MinItems = new(1)
			return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{list, d.value(of.Elem(), tag)}}
		}),
	}
	return root
}

func (d descriptions) object(of reflect.Type, value func(reflect.Type, reflect.StructTag) *jsonschema.Schema) *jsonschema.Schema {
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing}
	for field := range of.Fields() {
		name := fileName(field)
		if name == "" {
			continue
		}
		object.Properties[name] = value(field.Type, field.Tag)
		object.Properties[name].Description = d[of.Name()+"."+field.Name]
		object.PropertyOrder = append(object.PropertyOrder, name)
		if field.Tag.Get("json") == name {
			object.Required = append(object.Required, name)
		}
	}
	return object
}

func (d descriptions) value(of reflect.Type, tag reflect.StructTag) *jsonschema.Schema {
	bounded := func(kind string) *jsonschema.Schema {
		low, _ := strconv.ParseFloat(tag.Get("min"), 64)
		high, _ := strconv.ParseFloat(tag.Get("max"), 64)
		return &jsonschema.Schema{Type: kind, Minimum: &low, Maximum: &high}
	}
	switch {
	case of == reflect.TypeFor[Duration]():
		return &jsonschema.Schema{Types: []string{"string", "integer"}, Maximum: new(0.0), Pattern: `^(\d+(\.\d+)?(ms|s|m|h))+$`}
	case of == reflect.TypeFor[Bytes]():
		return &jsonschema.Schema{Types: []string{"string", "integer"}, Pattern: `^\d+(\.\d+)?([KMG]i|[kMG])?$`}
	case of.Kind() == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: d.value(of.Elem(), tag)}
	case of.Kind() == reflect.Struct || of.Kind() == reflect.Map:
		return &jsonschema.Schema{Ref: "#/$defs/" + of.Name()}
	case of.Kind() == reflect.Float64:
		return bounded("number")
	case of.Kind() != reflect.String:
		return bounded("integer")
	}
	text := &jsonschema.Schema{Type: "string"}
	for _, choice := range choices[of] {
		text.Enum = append(text.Enum, choice)
	}
	return text
}

func (d descriptions) table(of reflect.Type) string {
	table := "| name | values | meaning |\n|---|---|---|\n"
	for field := range of.Fields() {
		if fileName(field) == "" {
			continue
		}
		single, meaning := field.Type, d[of.Name()+"."+field.Name]
		if single.Kind() == reflect.Slice {
			single = single.Elem()
		}
		values := strings.Join(choices[single], ", ")
		if low := field.Tag.Get("min"); low != "" {
			values = low + " to " + field.Tag.Get("max")
		}
		if step := field.Tag.Get("step"); step != "" {
			values += ", in steps of " + step
		}
		if needs := field.Tag.Get("needs"); needs != "" {
			meaning += " Needs `" + needs + "`."
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", fileName(field), values, meaning)
	}
	return table
}
