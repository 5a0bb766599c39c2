package workloads

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Cases lists every combination of Matrix and then of each matrix of Include,
// with the last dimension varying fastest. Of combinations with the same
// parameters only the first is kept. A scenario that names no dimension has
// one case, the plain pod.
func (s Scenario) Cases() []Case {
	var cases []Case
	seen := map[string]bool{}
	for _, matrix := range s.matrices() {
		for _, c := range matrix.combinations() {
			if id := c.Params.String(); !seen[id] {
				seen[id] = true
				cases = append(cases, c.withDefaults())
			}
		}
	}
	return cases
}

// matrices leaves out an empty Matrix beside Include, which would add a plain
// pod that nobody asked for.
func (s Scenario) matrices() []Matrix {
	if len(s.Include) > 0 && len(s.Matrix.dimensions()) == 0 {
		return s.Include
	}
	return append([]Matrix{s.Matrix}, s.Include...)
}

// dimension is a field of Matrix. Its values go to the like-named field of Case.
type dimension struct {
	name   string // as in a scenario file
	field  reflect.StructField
	values reflect.Value
}

// dimensions lists those that have values: in the order of the file that the
// matrix came from, or else in that of the fields.
func (m Matrix) dimensions() []dimension {
	var named []dimension
	for field, values := range reflect.ValueOf(m).Fields() {
		if field.IsExported() && values.Len() > 0 {
			named = append(named, dimension{fileName(field), field, values})
		}
	}
	slices.SortStableFunc(named, func(a, b dimension) int {
		return slices.Index(m.written, a.name) - slices.Index(m.written, b.name)
	})
	return named
}

// size is the number of combinations, which may be past any integer.
func (m Matrix) size() float64 {
	size := 1.0
	for _, d := range m.dimensions() {
		size *= float64(d.values.Len())
	}
	return size
}

// combinations returns the cases as written, without defaults.
func (m Matrix) combinations() []Case {
	cases := []Case{{Params: Params{}}}
	for _, d := range m.dimensions() {
		crossed := make([]Case, 0, len(cases)*d.values.Len())
		for _, c := range cases {
			for _, value := range d.values.Seq2() {
				with := c
				with.Params = c.Params.With(d.name, Value(fmt.Sprint(value)))
				reflect.ValueOf(&with).Elem().FieldByName(d.field.Name).Set(value)
				crossed = append(crossed, with)
			}
		}
		cases = crossed
	}
	return cases
}

// fileName returns what a scenario file calls the field, or "" if it cannot set it.
func fileName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return strings.TrimPrefix(name, "-")
}
