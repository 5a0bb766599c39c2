package reports

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

func TestPageHasAChartWhereThereIsData(t *testing.T) {
	r := sampleRun(20)
	page := written(t, r)(HTMLFile)
	for _, text := range []string{
		"slo: each pod&#39;s phases", "p95 ≤ 5 s", "further apart (6 pods)", "outside its window",
		"start order by priority", "measured 10 ms, reported 520 ms", r.Environment.Command, "sha256:c0ffee",
	} {
		assert.Contains(t, page, text)
	}
	assert.NotRegexp(t, `NaN|Inf\b|(fill|stroke):#`, page, "every mark has a place, and a colour of the theme")
	assert.NotContains(t, written(t, &results.Result{Checks: r.Checks})(HTMLFile), "<figure")
}

func TestPageStaysSmall(t *testing.T) {
	r := sampleRun(15_000)
	for i := range 500 {
		subject := results.Subject{Suite: "many", Case: workloads.Params{"containers": workloads.Int(i), "probe": "startup"}}
		r.Pods = append(r.Pods, results.Pod{Subject: &subject, Values: r.Pods[i].Values})
	}
	page := written(t, r)(HTMLFile)
	assert.Less(t, len(page), 300_000)
	assert.Contains(t, page, "440 more cases")
	assert.Regexp(t, `(?s)>all with probe=startup<.*>containers=0<`, page)
}

// phoneFrame shows the report at a phone's width, and notes how it was laid out.
const phoneFrame = `<iframe src="/report" width="360" height="800" onload="
	const page = this.contentDocument, style = (query) => getComputedStyle(page.querySelector(query));
	const charts = [...page.querySelectorAll('figure svg')].filter((svg) => svg.getBoundingClientRect().width > 280);
	document.title = [
		page.querySelector('h1').innerText, 'charts=' + charts.length,
		'overflow=' + (page.documentElement.scrollWidth > page.documentElement.clientWidth),
		'page=' + style('body').backgroundColor, 'labels=' + style('svg text').fill,
	].join(' ')"></iframe>`

func TestPageInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("needs chromium on PATH, and no -short")
	}
	page := written(t, sampleRun(20))(HTMLFile)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		content, ok := map[string]string{"/": phoneFrame, "/report": page, "/favicon.ico": ""}[request.URL.Path]
		assert.True(t, ok, "the page asked for %s", request.URL)
		fmt.Fprint(w, content)
	}))
	defer server.Close()

	for scheme, colours := range []string{
		"page=rgb(15, 19, 26) labels=rgb(154, 165, 184)",   // dark
		"page=rgb(245, 246, 248) labels=rgb(91, 101, 119)", // light
	} {
		args := []string{
			"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
			"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
			fmt.Sprint("--blink-settings=preferredColorScheme=", scheme), "--dump-dom", server.URL,
		}
		if os.Geteuid() == 0 {
			args = append(args, "--no-sandbox") // It does not start as root otherwise.
		}
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		dom, err := exec.CommandContext(ctx, chromium, args...).Output()
		cancel()
		require.NoError(t, err)
		assert.Contains(t, string(dom), fmt.Sprintf("<title>FAIL charts=%d overflow=false %s<", strings.Count(page, "<figure"), colours))
	}
}
