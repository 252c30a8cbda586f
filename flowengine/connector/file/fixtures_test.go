package file

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Fatalf("got the error %v, want one that says %q", err, message)
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o777))
	must(t, os.WriteFile(name, []byte(text), 0o666))
	touch(t, name)
}

var touches atomic.Int64

// touch gives a file a time that none has had, however coarse the system's clock is.
func touch(t *testing.T, name string) {
	t.Helper()
	must(t, os.Chtimes(name, time.Time{}, time.Unix(1e9+10*touches.Add(1), 0)))
}

// openOne opens a file at a position, or with nil at its start.
func openOne(t *testing.T, name string, position []byte) connector.Split {
	t.Helper()
	saved := map[string][]byte{}
	if position != nil {
		saved[name] = position
	}
	splits, err := Source{Path: name}.Open(saved)
	must(t, err)
	t.Cleanup(func() { must(t, splits[0].Close()) })
	return splits[0]
}

func readAll(t *testing.T, s connector.Split) string {
	t.Helper()
	var text strings.Builder
	for {
		chunk, err := s.Read(nil, 1<<16, nil)
		must(t, err)
		if text.Write(chunk.Data); chunk.End {
			return text.String()
		}
	}
}
