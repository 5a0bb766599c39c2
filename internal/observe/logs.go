package observe

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/witness"
	"github.com/startline/startline/workloads"
)

const longestLogLine = 4 << 20

// StartupLines returns the lines of a kubelet's log that give a pod's sample.
func StartupLines(log io.Reader) ([]string, error) {
	var found []string
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, longestLogLine)
	for lines.Scan() {
		if bytes.Contains(lines.Bytes(), []byte(`"Observed pod startup duration"`)) {
			found = append(found, lines.Text())
		}
	}
	return found, lines.Err()
}

// logField matches a field in klog's text format or in its JSON.
var logField = regexp.MustCompile(`(\w+)(?:=|":)"?([^",{} ]*)`)

// KubeletSample reads one of those lines. It keeps the pod's name only if the
// pod is in the given namespace.
func KubeletSample(line, namespace string) (evidence.KubeletSample, bool) {
	fields := map[string]string{}
	for _, match := range logField.FindAllStringSubmatch(line, -1) {
		fields[match[1]] = match[2]
	}
	sli, sliErr := strconv.ParseFloat(fields["podStartSLOduration"], 64)
	total, totalErr := time.ParseDuration(fields["podStartE2EDuration"])
	sample := evidence.KubeletSample{SLI: finite(sli), Total: total.Seconds(), Stateful: fields["isStatefulPod"] == "true"}
	pod := cmp.Or(fields["pod"], fields["namespace"]+"/"+fields["name"])
	if name, ours := strings.CutPrefix(pod, namespace+"/"); ours {
		sample.Pod = name
	}
	return sample, sliErr == nil && totalErr == nil
}

// WitnessLines reads the log of one container.
func WitnessLines(log []byte, pod, container string) []evidence.WitnessLine {
	var lines []evidence.WitnessLine
	for text := range bytes.Lines(log) {
		if line, ok := witness.ParseLine(bytes.TrimSpace(text)); ok {
			lines = append(lines, evidence.WitnessLine{
				Pod: pod, Container: container, At: evidence.Time(line.At),
				Event: evidence.WitnessEvent(line.Event), Probe: workloads.Probe(line.Probe), OK: line.OK,
			})
		}
	}
	return lines
}
