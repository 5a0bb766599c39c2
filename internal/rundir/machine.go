package rundir

import (
	"cmp"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"

	"github.com/startline/startline/results"
)

const module = "github.com/startline/startline"

// release is set when a release archive is linked.
var release string

// Version returns startline's version, whether it is the program or a library of it.
func Version() string {
	version := release
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module {
				version = cmp.Or(version, m.Version)
			}
		}
	}
	return cmp.Or(version, "(devel)")
}

var cpuModel = regexp.MustCompile(`(?m)^model name\s*: (.*)$`)

// Machine describes this computer, without naming it.
func Machine() results.Machine {
	machine := results.Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU()}
	var system unix.Utsname
	if unix.Uname(&system) == nil {
		machine.Kernel = unix.ByteSliceToString(system.Release[:])
	}
	cpus, _ := os.ReadFile("/proc/cpuinfo") // Only Linux has it.
	if match := cpuModel.FindSubmatch(cpus); match != nil {
		machine.CPU = string(match[1])
	}
	return machine
}
