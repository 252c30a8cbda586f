//go:build !linux

package disk

import "os"

// StartWriteback does nothing where there is no call for it.
func StartWriteback(*os.File) {}
