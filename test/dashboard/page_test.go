//go:build unix

package dashboard_test

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weirstream/weir/test/internal/cluster"
)

// TestOneNode shares a node among the tests that leave it running.
func TestOneNode(t *testing.T) {
	startedBrowser(t)
	c := cluster.Start(t, cluster.Options{Alone: true})
	conn := c.Connect(t)
	conn.SQL(`
		CREATE TABLE clicks (page VARCHAR, n INT, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'grpc', 'key' = 'page', 'partitions' = '1');
		CREATE STREAMING TABLE views WITH ('connector' = 'stdout', 'checkpoint.interval' = '200 ms') AS
		SELECT page, COUNT(*) AS n FROM clicks WHERE n > 0 GROUP BY page, TUMBLE(INTERVAL '1' MINUTE)`)
	conn.Submit("clicks", slices.Concat(
		slices.Repeat([]string{`{"page":"home","n":1,"at":"2024-03-01 10:00:00"}`}, 6),
		[]string{`{"page":"shop","n":0,"at":"2024-03-01 10:00:10"}`, `{"page":"shop","n":1,"at":"2024-03-01 10:05:00"}`, `{"page":"tardy","n":1,"at":"2024-03-01 10:00:20"}`},
	)...)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *cluster.Server)
	}{
		{"pipeline", testPipeline}, {"themes", testThemes}, {"hidden", testHidden}, {"console", testConsole}, {"endless query", testEndlessQuery},
		{"markup", testMarkup}, {"other site", testOtherSite}, {"rebound name", testReboundName},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, c.Nodes[0]) })
	}
}

// wantLabels checks that all which a screen reader stops at has a name.
func (p *tab) wantLabels() {
	p.t.Helper()
	tree, err := chromedp.Call(p.ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	cluster.Must(p.t, err)
	named, needsName := 0, regexp.MustCompile(`^"(button|link|textbox|searchbox|combobox|table|region|navigation|heading|columnheader|rowheader|image|Canvas)"$`)
	for _, node := range tree.Nodes {
		if node.Ignored || !needsName.Match(node.Role.Value) {
			continue
		} else if named++; string(node.Name.Value) == `""` {
			p.t.Errorf("a %s has no name", node.Role.Value)
		}
	}
	if named == 0 {
		p.t.Error("a screen reader finds nothing")
	}
}

// testPipeline uses only the keyboard.
func testPipeline(t *testing.T, s *cluster.Server) {
	p := open(t, s, "")
	p.see("#pipelines tbody", `^views (running|idle) .* days ago .* 1 0$`)
	p.wantLabels()
	p.tabTo("input[type=search]")
	p.press("cli")
	p.see("#pipelines, #map tbody", `^clicks log 1 owned$`)
	p.press(strings.Repeat(kb.Backspace, 3))
	p.see("#pipelines", "views")
	p.tabTo("#pipelines a")
	if p.asked("hot-keys")+p.asked("rejected") > 0 {
		t.Error("the overview asks what only a pipeline's page shows")
	}
	p.press(kb.Enter)

	p.see(".tiles", `9 in all .* 1 in all .* 2024-03-01 10:05:00 UTC .* at its worst exchange .* 1 late, 0 bad`)
	p.see("#steps tbody", `^Step 1: read clicks [^%]* 9 Step 2, reading step 1: filter [^%]* 8 Step 3.* exchange partial aggregates [^%]* [\d.]+% Step .* aggregate .*B Step .* write .* 1$`)
	p.see("[aria-label='Hot keys']", `home 86% 6`)
	p.see("[aria-label='Rejected rows']", `late .*"tardy"`)
	p.see("[aria-label=Statement]", `CREATE STREAMING TABLE views`)
	p.until(`document.querySelectorAll(".lanes path").length === document.querySelectorAll("#steps tbody tr").length - 1`)
	p.wantLabels()

	p.tabTo("[aria-label='Table of rejected rows']")
	p.tabTo("nav a[href$=console]")
	p.press(kb.Enter)
	p.until(`document.activeElement.id === "sql"`)
	p.press("SHOW NODES" + kb.Tab + kb.Enter)
	p.see("#answers", `1 row .* n1 up`)
	p.wantLabels()
}

// leastContrast is the lowest between a text colour and a surface, as WCAG works it out.
const leastContrast = `(() => {
	const probe = document.body.appendChild(document.createElement("i"));
	const light = (name) => {
		probe.style.color = "var(--" + name + ")";
		const [r, g, b] = getComputedStyle(probe).color.match(/\d+/g).map((c) => c / 255).map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const texts = ["text", "soft", "accent", "good", "warn", "bad"].map(light), surfaces = ["page", "panel", "raised"].map(light);
	return Math.min(...texts.flatMap((text) => surfaces.map((surface) => Math.max(text / surface, surface / text))));
})()`

func testThemes(t *testing.T, s *cluster.Server) {
	p := open(t, s, "")
	want := func(dark bool) {
		t.Helper()
		p.until(fmt.Sprint(`getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] < 128 === `, dark, " && ", painted("owned", 1)))
		if contrast := p.eval[float64](leastContrast); contrast < 4.5 {
			t.Errorf("some text has a contrast of %.2f", contrast)
		}
	}
	for _, scheme := range []string{"light", "dark"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		cluster.Must(t, err)
		want(scheme == "dark")
	}
	p.tabTo("#theme")
	p.press("l")
	want(false)
	p.do(chromedp.Reload())
	want(false)
}

func testHidden(t *testing.T, s *cluster.Server) {
	behind := open(t, s, "", chromedp.WithNewWindow(false))
	behind.see("#link", "Live")
	front := open(t, s, "", chromedp.WithNewWindow(false))
	behind.until("document.hidden")
	before := behind.asked("/api/")
	front.until(`performance.getEntriesByType("resource").filter((r) => r.name.includes("api/cluster")).length > 2`)
	if more := behind.asked("/api/") - before; more > 0 {
		t.Errorf("a hidden page made %d requests", more)
	}
	_, err := chromedp.Call(behind.ctx, page.BringToFront, cdp.Empty{})
	cluster.Must(t, err)
	cluster.Eventually(t, func() error {
		if behind.asked("/api/") == before {
			return fmt.Errorf("the page has stayed at %d requests", before)
		}
		return nil
	})
}

func testMarkup(t *testing.T, s *cluster.Server) {
	const markup = `<img src=x onerror=alert(1)>"; DROP TABLE t; --&amp;#`
	name, text := `"`+strings.ReplaceAll(markup, `"`, `""`)+`"`, regexp.QuoteMeta(markup)
	conn := s.Connect(t)
	conn.SQL(`CREATE TABLE t (k VARCHAR, v VARCHAR) WITH ('connector' = 'grpc', 'partitions' = '1');
		CREATE STREAMING TABLE ` + name + ` WITH ('bad_data' = 'reject', 'checkpoint.interval' = '200 ms') AS SELECT k AS ` + name + `, SUM(CAST(v AS INT)) AS n FROM t GROUP BY k;
		CREATE STREAMING TABLE broken WITH ('connector' = 'stdout') AS SELECT CAST(v AS INT) AS n FROM t`)
	conn.Submit("t", `{"v":"1","k":`+literal(markup)+`}`, `{"k":"a","v":"<img src=x>"}`)

	p := open(t, s, "")
	wantText := func(pattern string, selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			p.see(selector, pattern)
		}
		if p.eval[bool](`document.querySelector("#view img") !== null`) {
			t.Errorf("text has become an element, in one of %q", selectors)
		}
	}
	wantText(text, "#pipelines", "#map")
	wantText(`broken failed .*<img src=x>`, "[aria-label=Errors]")
	p.tabTo("#pipelines a")
	p.press(kb.Enter)
	wantText(text, "h1", "#steps", "[aria-label='Hot keys'] td")
	wantText(`bad .*<img src=x>`, "[aria-label='Rejected rows']")

	p.tabTo("nav a[href$=console]")
	p.press(kb.Enter)
	p.run("SELECT * FROM " + name)
	wantText(text, "#answers th", "#answers td")
	p.run("SELECT " + name + " FROM t")
	wantText(`no column "<img src=x`, "#answers [role=alert]")

	// A name is only ever a name, so no GET can change anything.
	s.Get(t, "/api/hot-keys?name="+url.QueryEscape("clicks; DROP STREAMING TABLE broken"))
	s.Get(t, "/api/sql?sql="+url.QueryEscape("DROP STREAMING TABLE broken"))
	conn.SQL("DROP STREAMING TABLE broken")
}
