package reports

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// writePods writes a row for each measured pod. A cell is empty where the pod
// lacks the parameter or the measure.
func writePods(w io.Writer, r *results.Result) error {
	params, measures := podColumns(r.Pods)
	row := append([]string{"namespace", "name", "suite", "scenario", "node", "outcome"}, params...)
	for _, measure := range measures {
		row = append(row, string(measure))
	}
	caveat := strings.Join(r.Caveats(), "; ")
	if caveat != "" {
		row = append(row, "caveat")
	}
	for i, name := range row {
		row[i] = inert(name)
	}

	table := csv.NewWriter(w)
	if err := table.Write(row); err != nil {
		return err
	}
	for i := range r.Pods {
		pod := &r.Pods[i]
		row = append(row[:0], inert(pod.Namespace), inert(pod.Name), inert(pod.Suite), inert(pod.Scenario), inert(pod.Node), inert(pod.Outcome))
		for _, param := range params {
			row = append(row, inert(string(pod.Case[param])))
		}
		for _, measure := range measures {
			cell := ""
			if seconds, ok := pod.Value(measure); ok {
				cell = strconv.FormatFloat(seconds, 'f', 6, 64)
			}
			row = append(row, cell)
		}
		if caveat != "" {
			row = append(row, caveat)
		}
		if err := table.Write(row); err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
}

// podColumns returns the parameters by name, and the measures in the order in which they first appear.
func podColumns(pods []results.Pod) (params []string, measures []workloads.Measure) {
	seen := map[*results.Subject]bool{}
	all := workloads.Params{}
	for i := range pods {
		if subject := pods[i].Subject; !seen[subject] {
			seen[subject] = true
			maps.Copy(all, subject.Case)
		}
		for _, value := range pods[i].Values {
			if !slices.Contains(measures, value.Name) {
				measures = append(measures, value.Name)
			}
		}
	}
	return slices.Sorted(maps.Keys(all)), measures
}

// inert keeps a spreadsheet from running text as a formula. A negative number stays a number.
func inert(text string) string {
	if text == "" || !strings.ContainsRune("=+-@\t\r\n", rune(text[0])) {
		return text
	}
	if _, err := strconv.Atoi(text); err == nil {
		return text
	}
	return "'" + text
}
