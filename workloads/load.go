package workloads

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits of one file.
const (
	MaxFileSize  = 4 * MiB
	MaxScenarios = 100
)

// Load reads the scenarios of a file; see [Parse].
func Load(path string) ([]Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(MaxFileSize)+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads YAML or JSON documents: scenarios, and Kubernetes manifests, of
// which each that holds a pod becomes a scenario with a Template. The
// scenarios come back valid and with their defaults. The error joins every
// [Problem] in the file called name, and never quotes a value of a manifest.
func Parse(name string, data []byte) ([]Scenario, error) {
	var f file
	f.read(data)
	if len(f.problems) == 0 {
		return f.scenarios, nil
	}
	slices.SortStableFunc(f.problems, func(a, b Problem) int { return a.Line - b.Line })
	for i := range f.problems {
		f.problems[i].File = name
	}
	return nil, f.problems.err()
}

// file is what has been read of one.
type file struct {
	scenarios []Scenario
	manifests []manifest
	problems  problems
}

func (f *file) read(data []byte) {
	documents, err := parseDocuments(data)
	if err != nil {
		f.problems = problems{*err}
		return
	}
	for _, document := range documents {
		f.readDocument(document, header{})
	}
	f.addWorkloads()
	switch {
	case len(f.scenarios) > MaxScenarios:
		f.problems.addAt(0, "", "holds more than %d scenarios", MaxScenarios)
	case len(f.scenarios) == 0 && len(f.problems) == 0:
		f.problems.addAt(0, "", "holds no pod: want a %s, or one of %s", Kind, strings.Join(workloadKinds, ", "))
	}
}

// header says what a document is.
type header struct{ apiVersion, kind string }

// readDocument reads an object. The items of a typed list, such as a PodList,
// have no header but the one that it implies.
func (f *file) readDocument(node *yaml.Node, implied header) {
	h := header{
		apiVersion: cmp.Or(lookUp(node, "apiVersion").Value, implied.apiVersion),
		kind:       cmp.Or(lookUp(node, "kind").Value, implied.kind),
	}
	itemKind, isList := strings.CutSuffix(strings.ToLower(h.kind), "list")
	switch {
	case strings.EqualFold(h.kind, Kind) || strings.HasPrefix(strings.ToLower(h.apiVersion), "startline"):
		f.readScenario(node)
	case h.apiVersion == "" || h.kind == "":
		f.problems.addAt(node.Line, "", "want an apiVersion and a kind; a scenario begins with apiVersion: %s and kind: %s", APIVersion, Kind)
	case isList:
		for _, item := range lookUp(node, "items").Content {
			f.readDocument(item, header{h.apiVersion, itemKind})
		}
	default:
		f.readManifest(node, h)
	}
}

func (f *file) readScenario(node *yaml.Node) {
	if len(f.scenarios) > MaxScenarios {
		return
	}
	// Decoding over the defaults lets Validate see an explicit 0, and a missing header.
	s := Scenario{}.WithDefaults()
	s.APIVersion, s.Kind = "", ""
	d := decoder{problems: &f.problems, lines: map[string]int{}, failed: map[string]bool{}}
	d.decodeRoot(node, &s)
	s.APIVersion, s.Name = strings.ToLower(s.APIVersion), strings.ToLower(s.Name)
	s.Kind, _ = canonical(s.Kind, []string{Kind})

	for _, p := range s.problems() {
		if !d.failed[p.Field] {
			f.problems.addAt(d.line(p.Field), p.Field, "%s", p.Message)
		}
	}
	if s.Name != "" && f.taken(s.Name) {
		f.problems.addAt(d.line("name"), "name", "an earlier scenario has the same name")
	}
	f.scenarios = append(f.scenarios, s)
}

func (f *file) taken(name string) bool {
	return slices.ContainsFunc(f.scenarios, func(s Scenario) bool { return s.Name == name })
}
