package suites_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/suites"
)

var update = flag.Bool("update", false, "rewrite docs/checks.md")

func reference() string {
	var page strings.Builder
	fmt.Fprintf(&page, `# Checks

Generated from the code by %s.

| check of every run | guarantee |
|---|---|
| %s | %s |
| %s | No program under test crashes. It is reported only when it fails. |
| %s | A [scenario's](scenarios.md) threshold holds, with 95%% confidence. |
`, "`go test ./suites -run Reference -update`", "`"+checks.AllStarted.ID+"`", checks.AllStarted.Summary,
		"`components.alive`", "`threshold.MEASURE.pNN`")
	for _, suite := range suites.All() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| check | guarantee |\n|---|---|\n", suite.Name, suite.Summary)
		for _, check := range suite.Checks() {
			if check.ID != checks.AllStarted.ID {
				fmt.Fprintf(&page, "| `%s` | %s |\n", check.ID, check.Summary)
			}
		}
	}
	return page.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "docs/checks.md"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(reference()), 0o666))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, reference(), string(page), "run with -update")
}

func TestEveryVerdictOfARealRunIsInTheReference(t *testing.T) {
	for _, name := range recordings(t) {
		result, err := suites.Judge(fixture.Load(t, name), "")
		require.NoError(t, err)
		for _, check := range result.Checks {
			if !strings.HasPrefix(check.ID, "threshold.") && check.ID != check.Suite {
				assert.Contains(t, reference(), "`"+check.ID+"`", name)
			}
		}
	}
}
