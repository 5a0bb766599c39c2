package workloads

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// choices are the values of each enumerated type.
var choices = map[reflect.Type][]string{
	reflect.TypeFor[Order]():        names(Interleaved, Sequential),
	reflect.TypeFor[Volume]():       names(NoVolume, EmptyDir, ConfigMap, Secret, DownwardAPI, Projected, HostPath),
	reflect.TypeFor[ImageCache]():   names(Cold, Shared, Cached),
	reflect.TypeFor[ImagePulls]():   names(Serial, Parallel),
	reflect.TypeFor[Probe]():        names(NoProbe, Startup, Readiness, Liveness, AllProbes),
	reflect.TypeFor[ProbeHandler](): names(HTTP, TCP, GRPC, Exec),
	reflect.TypeFor[KubeletAge]():   names(Young, Settled),
	reflect.TypeFor[Restart]():      names(NoRestart, Graceful, Kill, Reboot),
	reflect.TypeFor[RestartWhen]():  names(WhenReady, WhenPulling, WhenInitializing),
	reflect.TypeFor[Measure](): names(MeasureStartup, MeasureSLI, MeasureReady, MeasurePull, MeasureInit,
		MeasureFirstProbe, MeasureRecovery, MeasureUngatedStart, MeasureGateRemoval, MeasureTaintRemoval),
}

func names[T ~string](values ...T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

// setScalar reads a scenario's value into a field of any scalar type.
func setScalar(field reflect.Value, text string) (err error) {
	switch target := field.Addr().Interface().(type) {
	case *Duration:
		*target, err = parseDuration(text)
	case *Bytes:
		*target, err = parseBytes(text)
	case *float64:
		if *target, err = strconv.ParseFloat(text, 64); err != nil {
			return errors.New("is not a number")
		}
	case *int, *int32:
		n, err := strconv.ParseInt(text, 10, field.Type().Bits())
		switch {
		case errors.Is(err, strconv.ErrRange):
			return errors.New("is out of range")
		case err != nil:
			return errors.New("is not a whole number")
		case len(text) > 1 && text[0] == '0':
			// YAML reads 010 as 8, and [1,000] as two numbers.
			return errors.New("is ambiguous: write a number with no leading zero and no separator")
		}
		field.SetInt(n)
	default:
		name, _ := canonical(text, choices[field.Type()])
		field.SetString(name)
	}
	return err
}

func parseDuration(text string) (Duration, error) {
	if d, err := time.ParseDuration(strings.ToLower(text)); err == nil {
		return Duration(d), nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return 0, fmt.Errorf("has no unit: write %.64ss for seconds", text)
	}
	return 0, errors.New("is not a duration such as 500ms, 2s or 1m30s")
}

// A size is narrower than a Kubernetes quantity, in which 10m is a hundredth of a byte.
var sizePattern = regexp.MustCompile(`^(\d{1,15}(?:\.\d{1,9})?)((?i:[KMG]i)|[kMG]?)$`)

func parseBytes(text string) (size Bytes, err error) {
	parts := sizePattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, errors.New("is not a size such as 512Ki, 10Mi or 1G")
	}
	number, unit := parts[1], parts[2]
	if len(unit) == 2 {
		unit = strings.ToUpper(unit[:1]) + "i"
	}
	if err := size.UnmarshalText([]byte(number + unit)); err != nil {
		return 0, err
	}
	if unit == "" && 0 < size && size < 1<<10 {
		return 0, fmt.Errorf("has no unit: write %sMi for mebibytes", number)
	}
	return size, nil
}

// checkValue returns what is wrong with a value of the field, by its type and
// its min, max and step tags, or "".
func checkValue(field reflect.StructField, value reflect.Value) string {
	if valid, ok := choices[value.Type()]; ok {
		if slices.Contains(valid, value.String()) {
			return ""
		}
		return fmt.Sprintf("unknown value %s; %s", quote(value.String()), suggest(value.String(), valid))
	}
	if field.Tag.Get("min") == "" {
		return ""
	}
	bound := func(tag string) float64 {
		limit := reflect.New(value.Type()).Elem()
		if err := setScalar(limit, field.Tag.Get(tag)); err != nil {
			panic(fmt.Sprintf("the %s tag of %s %v", tag, field.Name, err))
		}
		return number(limit)
	}
	if n := number(value); n < bound("min") || n > bound("max") || math.IsNaN(n) {
		return fmt.Sprintf("%v is out of range: want %s to %s", value, field.Tag.Get("min"), field.Tag.Get("max"))
	}
	if step := field.Tag.Get("step"); step != "" && math.Mod(number(value), bound("step")) != 0 {
		return fmt.Sprintf("%v is not a multiple of %s, as Kubernetes requires", value, step)
	}
	return ""
}

func number(value reflect.Value) float64 { return value.Convert(reflect.TypeFor[float64]()).Float() }
