//go:build unix

// Package process_test runs the weir binary as its users do, and kills, starves and
// misfeeds it. What a query means is tested elsewhere.
package process_test

import (
	"testing"

	"github.com/weirstream/weir/test/internal/weir"
)

func TestMain(m *testing.M) { weir.Main(m) }
