package known

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/cluster"
)

func TestRanges(t *testing.T) {
	const old, open = "sli-includes-init", "sli-includes-several-inits"
	for release, want := range map[string]string{
		"v1.34.3": old, "v1.34.8": open, "v1.35.0": old, "v1.35.4-gke.100": old, "v1.35.5-eks-1": open, "v1.37.2": open,
		"v1.38.0-alpha.1.23+abcdef": open, "v0.0.0-master+$Format:%H$": open, "": open,
	} {
		found := BuiltIn().In(map[string]cluster.Component{"kubelet": {Version: release}}, []string{old, open})
		require.Len(t, found, 1, release)
		assert.Equal(t, want, found[0].ID, release)
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	list, _, err := Read(strings.NewReader("\ufeff" + strings.ReplaceAll(string(Text()), "\n", "\r\n")))
	require.NoError(t, err)
	assert.Equal(t, BuiltIn(), list)
}

func TestMistakesAreNamed(t *testing.T) {
	for text, says := range map[string]string{
		"- {id: mine, component: kubelet, releases: [{}]}":                       `"mine"`,
		"- {id: sli-sample-late, component: kueue, releases: [{}]}":              `expected "kubelet"`,
		"- {id: sli-sample-late, component: kubelet}":                            "releases is empty",
		"- {id: sli-sample-late, component: kubelet, releases: [{fixed: soon}]}": `"soon" is not a version`,
		"- {id: sli-sample-late, versions: []}":                                  `"versions"`,
		"[]\n---\n- {id: sli-sample-late, component: kubelet, releases: [{}]}":   "one document",
		strings.Repeat("#", MaxBytes+1):                                          "limit of 1 MiB",
	} {
		_, _, err := Read(strings.NewReader(text))
		assert.ErrorContains(t, err, says)
	}
}
