//go:build !linux

package components

import "syscall"

// endWithParent can promise nothing here: an orphaned build runs to its end.
func endWithParent() *syscall.SysProcAttr { return nil }
