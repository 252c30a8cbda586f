//go:build unix

package dashboard_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/weirstream/weir/test/internal/cluster"
)

func testConsole(t *testing.T, s *cluster.Server) {
	p := open(t, s, "#/console")
	p.run(`CREATE TABLE exact (id BIGINT PRIMARY KEY, price DECIMAL(30, 10), note VARCHAR);
		INSERT INTO exact VALUES (9223372036854775807, 12345678901234567890.0123456789, NULL);
		SELECT * FROM exact`)
	p.see("#answers", `CREATE TABLE exact INSERT.* 1 row id bigint price decimal\(30, 10\) note varchar 9223372036854775807 12345678901234567890\.0123456789 NULL$`)
	p.see("#outcome", `^Done in`)

	p.run("-- Größe 😀\nSELECT pryce FROM exact")
	p.see("#answers [role=alert]", `console:2:8: .*pryce.* did you mean price`)
	p.until(`(({ value, selectionStart, selectionEnd }) => value.slice(selectionStart, selectionEnd))(document.activeElement) === "pryce"`)

	p.press(kb.ArrowUp, kb.ModifierAlt)
	p.until(`document.activeElement.value.startsWith("CREATE TABLE exact")`)
}

func testEndlessQuery(t *testing.T, s *cluster.Server) {
	conn := s.Connect(t)
	conn.SQL(`CREATE TABLE ticks (n BIGINT) WITH ('connector' = 'grpc', 'partitions' = '1')`)
	conn.Submit("ticks", `{"n":0}`)
	p := open(t, s, "#/console")
	p.run("SELECT n FROM ticks")
	p.see("#answers", `^1 row n bigint 0$`)

	var more []string
	for n := range 1500 {
		more = append(more, fmt.Sprintf(`{"n":%d}`, n+1))
	}
	conn.Submit("ticks", more...)
	p.see("#answers header", `^The latest 1,000 of 1,501 rows$`)
	p.until(`document.querySelectorAll("#answers tbody tr").length === 1000`)

	// A query has a folder in the leader's data directory for as long as it runs.
	running := func() bool {
		found, _ := filepath.Glob(filepath.Join(s.Process.Cmd.Dir, s.Name, "*", "*", "commit")) // The pattern is sound.
		return found != nil
	}
	if !running() {
		t.Fatal("the query has no folder")
	}
	p.press(kb.Escape)
	p.see("#outcome", `^Stopped$`)
	cluster.Eventually(t, func() error {
		if running() {
			return errors.New("the query still runs")
		}
		return nil
	})
}
