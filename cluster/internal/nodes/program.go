package nodes

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/startline/startline/cluster"
)

var fileName = regexp.MustCompile(`^\w[\w.-]*$`)

// CheckProgram refuses a program whose log or files would lie outside their folders.
func CheckProgram(program cluster.Program) error {
	if !fileName.MatchString(program.Name) {
		return fmt.Errorf("the program's name %q is not a file name", program.Name)
	}
	for file := range program.Files {
		if folder := "/etc/" + program.Name + "/"; !strings.HasPrefix(path.Clean(file), folder) {
			return fmt.Errorf("file %s is not below %s", file, folder)
		}
	}
	return nil
}
