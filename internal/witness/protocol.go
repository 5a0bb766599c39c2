// Package witness holds the program that is every test container and the pause
// image, and the protocol by which it tells the harness what happened to it.
//
// The program is in the folder program. It is compiled from the files that
// binary.go embeds, so they may import nothing else but the standard library.
package witness

import (
	"fmt"
	"strconv"
	"strings"
)

// Path is where the program is in its image, whose entrypoint it is.
const Path = "/witness"

// Port returns the port that serves the "startup", "readiness" or "liveness"
// probe, and 0 for any other kind.
func Port(kind string) int {
	switch kind {
	case "startup":
		return 8081
	case "readiness":
		return 8082
	case "liveness":
		return 8083
	}
	return 0
}

// Event is what a [Line] reports.
type Event string

// The events in a witness's life.
const (
	Start Event = "start"
	Exit  Event = "exit"
	Probe Event = "probe"
)

// Line is one line of a witness's standard output.
type Line struct {
	// At is in Unix nanoseconds on the node's clock.
	At    int64
	Event Event
	// Probe is the kind of probe, for a [Probe] event.
	Probe string
	// OK is false for a probe that was failed and for a crash.
	OK bool
}

// String returns the line as it is logged, such as "witness 17 probe startup true".
func (l Line) String() string {
	if l.Event == Probe {
		return fmt.Sprintf("witness %d %s %s %t", l.At, l.Event, l.Probe, l.OK)
	}
	return fmt.Sprintf("witness %d %s %t", l.At, l.Event, l.OK)
}

// ParseLine reads a line of a container's log. It returns false for one that
// no witness wrote, or that was cut short.
func ParseLine(text []byte) (Line, bool) {
	fields := strings.Fields(string(text))
	if len(fields) < 4 || fields[0] != "witness" {
		return Line{}, false
	}
	at, err := strconv.ParseInt(fields[1], 10, 64)
	outcome := fields[len(fields)-1]
	if err != nil || outcome != "true" && outcome != "false" {
		return Line{}, false
	}
	line := Line{At: at, Event: Event(fields[2]), OK: outcome == "true"}
	switch {
	case len(fields) == 4 && (line.Event == Start || line.Event == Exit):
	case len(fields) == 5 && line.Event == Probe && Port(fields[3]) != 0:
		line.Probe = fields[3]
	default:
		return Line{}, false
	}
	return line, true
}
