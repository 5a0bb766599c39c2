// Package known holds the list of upstream defects that may turn a measured
// failure into the verdict "known".
//
// The list only says which releases have a defect. What a defect predicts is in
// the check, which names the defects that account for all of a failure.
package known

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/results"
)

// MaxBytes bounds a list's file.
const MaxBytes = 1 << 20

//go:embed known.yaml
var builtIn []byte

// List is a list of known defects.
type List []Defect

// Defect is an upstream defect and the releases that have it.
type Defect struct {
	results.Defect
	// Component is the program that has it, such as "kubelet".
	Component string  `json:"component"`
	Releases  []Range `json:"releases"`
}

// Range is the releases from one, if given, up to the one with the fix, if any.
type Range struct {
	From  string `json:"from,omitempty"`
	Fixed string `json:"fixed,omitempty"`
}

// BuiltIn returns the list that ships with startline.
func BuiltIn() List {
	var list List
	if err := yaml.UnmarshalStrict(builtIn, &list); err != nil {
		panic(err)
	}
	return list
}

// Read reads a user's file, and returns its text too.
func Read(file io.Reader) (List, string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err != nil {
		return nil, "", err
	}
	if len(data) > MaxBytes {
		return nil, "", fmt.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	list, err := Parse(data)
	return list, string(data), err
}

// secondDocument finds content on both sides of a separator, since YAML readers
// pass over all but the first document in silence.
var secondDocument = regexp.MustCompile(`(?ms)^(?:- |\[).*^---.*^(?:- |\[)`)

// Parse reads the text of a user's list. An empty file is an empty list.
func Parse(data []byte) (List, error) {
	var list List
	if err := yaml.UnmarshalStrict(data, &list); err != nil {
		return nil, fmt.Errorf("expected a YAML list of defects, as `startline list --known` prints: %w", err)
	}
	if secondDocument.Match(data) {
		return nil, errors.New("expected one document, but there is more after a line of ---")
	}
	predicted := BuiltIn()
	var problems []error
	for i := range list {
		defect := &list[i]
		defect.ID, defect.Component = strings.ToLower(defect.ID), strings.ToLower(defect.Component)
		switch model := predicted.find(defect.ID); {
		case model == nil:
			problems = append(problems, fmt.Errorf("no check predicts a defect %q: `startline list --known` prints those that are", defect.ID))
		case model.Component != defect.Component:
			problems = append(problems, fmt.Errorf("%s: component is %q, expected %q", defect.ID, defect.Component, model.Component))
		case len(defect.Releases) == 0:
			problems = append(problems, fmt.Errorf("%s: releases is empty; [{}] means all of them", defect.ID))
		}
		for _, releases := range defect.Releases {
			for _, end := range []string{releases.From, releases.Fixed} {
				if _, err := version.ParseSemantic(end); end != "" && err != nil {
					problems = append(problems, fmt.Errorf("%s: %q is not a version such as v1.36.0", defect.ID, end))
				}
			}
		}
	}
	return list, errors.Join(problems...)
}

// Text returns the built-in list as a file to edit.
func Text() []byte { return builtIn }

func (l List) find(id string) *Defect {
	if i := slices.IndexFunc(l, func(defect Defect) bool { return defect.ID == id }); i >= 0 {
		return &l[i]
	}
	return nil
}

// In returns those of the named defects that the list gives to these components.
func (l List) In(components map[string]cluster.Component, ids []string) []results.Defect {
	var found []results.Defect
	for _, id := range ids {
		defect := l.find(id)
		if defect == nil {
			continue
		}
		release := components[defect.Component].Version
		if slices.ContainsFunc(defect.Releases, func(r Range) bool { return r.covers(release) }) {
			found = append(found, defect.Defect)
		}
	}
	return found
}

// covers ignores what follows the patch number, such as a vendor's suffix. A
// build with no version is taken to be newer than every release.
func (r Range) covers(release string) bool {
	v, err := version.ParseGeneric(release)
	if err != nil || v.Major() == 0 && v.Minor() == 0 {
		return r.Fixed == ""
	}
	return (r.From == "" || v.AtLeast(version.MustParseGeneric(r.From))) &&
		(r.Fixed == "" || v.LessThan(version.MustParseGeneric(r.Fixed)))
}
