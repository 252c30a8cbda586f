//go:build unix

// Package cluster_test runs clusters of real processes as their users do, and kills,
// pauses and misfeeds them.
package cluster_test

import (
	"flag"
	"testing"

	"github.com/weirstream/weir/test/internal/weir"
)

func TestMain(m *testing.M) {
	// Most of these tests wait for leases and timeouts, and not for a core.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	weir.Main(m)
}
