package workloads

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Params name a case in results and reports: {"initContainers": 3}.
type Params map[string]Value

// Value is a parameter as text. In JSON a whole number or a boolean is bare.
type Value string

// Int returns a whole-number parameter.
func Int(n int) Value { return Value(strconv.Itoa(n)) }

// MarshalJSON writes the value with the type that a scenario file gives it.
func (v Value) MarshalJSON() ([]byte, error) {
	if n, err := strconv.Atoi(string(v)); err == nil && Int(n) == v || v == "true" || v == "false" {
		return []byte(v), nil
	}
	return json.Marshal(string(v))
}

// UnmarshalJSON reads a string, a number or a boolean.
func (v *Value) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		return json.Unmarshal(data, (*string)(v))
	}
	*v = Value(data)
	return nil
}

// MarshalJSON writes no parameters as {}, never as null.
func (p Params) MarshalJSON() ([]byte, error) {
	if p == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string]Value(p))
}

// String returns "a=1,b=2s", ordered by name.
func (p Params) String() string {
	pairs := make([]string, 0, len(p))
	for _, name := range slices.Sorted(maps.Keys(p)) {
		pairs = append(pairs, name+"="+string(p[name]))
	}
	return strings.Join(pairs, ",")
}

// With returns a copy that has one more parameter.
func (p Params) With(name string, value Value) Params {
	with := Params{}
	maps.Copy(with, p)
	with[name] = value
	return with
}
