package existing

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/startline/startline/cluster"
)

func logLine(message string) string {
	return fmt.Sprintf("I0102 19:00:00.000001     123 kubelet.go:42] %q\n", message)
}

func readLog(t *testing.T, logs cluster.KubeletLogs, node string, since time.Time) string {
	t.Helper()
	body, err := logs.KubeletLog(t.Context(), node, since)
	require.NoError(t, err)
	defer body.Close()
	text, err := io.ReadAll(body)
	require.NoError(t, err)
	return string(text)
}

// serveLogs puts a handler behind the /logs/ of the node "a".
func serveLogs(t *testing.T, handler http.Handler) *rest.RESTClient {
	server := httptest.NewServer(http.StripPrefix("/api/v1/nodes/a/proxy/logs/", handler))
	t.Cleanup(server.Close)
	return corev1.NewForConfigOrDie(&rest.Config{Host: server.URL}).RESTClient().(*rest.RESTClient)
}

func TestLogFile(t *testing.T) {
	dir := t.TempDir()
	client := serveLogs(t, http.FileServer(http.Dir(dir)))
	write := func(text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "kubelet.log"), []byte(text), 0o600))
	}

	_, err := findLogs(t.Context(), client, []string{"a"})
	require.ErrorContains(t, err, "node a serves neither", "a listing of the folder is no log")

	old := strings.Repeat(logLine("old"), 10)
	write(old)
	_, err = findLogs(t.Context(), client, []string{"a", "b"})
	require.ErrorContains(t, err, "node b serves neither")
	logs, err := findLogs(t.Context(), client, []string{"a"})
	require.NoError(t, err)

	start := time.Now().Add(time.Nanosecond)
	assert.Equal(t, "\n", readLog(t, logs, "a", start))
	write(old + logLine("new"))
	assert.Equal(t, "\n"+logLine("new"), readLog(t, logs, "a", start))
	assert.Equal(t, "\n"+logLine("new"), readLog(t, logs, "a", start), "reading does not use a line up")
	assert.Equal(t, old+logLine("new"), readLog(t, logs, "a", time.Time{}))

	write(logLine("rotated"))
	assert.Equal(t, logLine("rotated"), readLog(t, logs, "a", start))
}

func TestJournal(t *testing.T) {
	client := serveLogs(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "Jan 02 19:00:00.000002 a kubelet[123]: ", logLine(r.FormValue("query")+" "+r.FormValue("sinceTime")))
	}))
	logs, err := findLogs(t.Context(), client, []string{"a"})
	require.NoError(t, err)
	assert.Contains(t, readLog(t, logs, "a", time.Unix(3600, 0)), "kubelet 1970-01-01T00:59:00Z")
}
