package suites_test

import (
	"fmt"

	"github.com/startline/startline/suites"
)

func ExampleNamed() {
	chosen, _ := suites.Named("slo")
	for _, check := range chosen[0].Checks() {
		fmt.Println(check.ID)
	}
	// Output:
	// pods.all-started
	// slo.startup
	// slo.budget
}
