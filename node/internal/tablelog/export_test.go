package tablelog

import "testing"

// SealAt makes segments small for one test.
func SealAt(t *testing.T, bytes int64) {
	before := segmentBytes
	segmentBytes = bytes
	t.Cleanup(func() { segmentBytes = before })
}
