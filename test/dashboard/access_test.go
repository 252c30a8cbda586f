//go:build unix

package dashboard_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weirstream/weir/test/internal/cluster"
)

// create is a statement even as the name of a form's field, which gets an equals sign after it.
func create(table string) string { return "CREATE TABLE " + table + " (id INT PRIMARY KEY) --" }

// wantOnlyOwnPageCreates checks that a table is not there, and that the same statement works in the dashboard.
func wantOnlyOwnPageCreates(t *testing.T, s *cluster.Server, table string) {
	t.Helper()
	p := open(t, s, "#/console")
	p.run(create(table) + "=")
	p.see("#answers", "^CREATE TABLE "+table+"$")
}

func testOtherSite(t *testing.T, s *cluster.Server) {
	console := "http://" + s.HTTP() + "/api/sql"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><form method="post" enctype="text/plain" action=%q><input name=%q></form>`, console, create("forged"))
	}))
	defer site.Close()
	p := newTab(t)
	// Another port of the same host is another origin too.
	for _, address := range []string{strings.Replace(site.URL, "127.0.0.1", otherSite, 1), site.URL} {
		p.do(chromedp.Navigate(address))
		for _, mode := range []string{"no-cors", "cors"} {
			if p.eval[bool](fmt.Sprintf(`fetch(%q, { method: "POST", mode: %q, body: %q }).then((r) => r.ok, () => false)`, console, mode, create("forged"))) {
				t.Errorf("%s got an answer in the mode %s", address, mode)
			}
		}
		p.tabTo("input")
		p.press(kb.Enter)
		p.see("body", "cross-origin request")
	}
	wantOnlyOwnPageCreates(t, s, "forged")
}

// testReboundName runs a site's script after its name has come to mean the server's address.
func testReboundName(t *testing.T, s *cluster.Server) {
	p := newTab(t)
	p.do(chromedp.Navigate("http://" + strings.Replace(s.HTTP(), "127.0.0.1", reboundSite, 1) + "/"))
	for _, request := range []string{`"/api/cluster"`, `"/api/maps"`, `"/api/sql", { method: "POST", body: ` + literal(create("rebound")) + ` }`} {
		if code := p.eval[int](`fetch(` + request + `).then((r) => r.status)`); code != http.StatusForbidden {
			t.Errorf("%s got %d", request, code)
		}
	}
	p.see("#trouble", "--http-host")
	wantOnlyOwnPageCreates(t, s, "rebound")
}

func TestSignIn(t *testing.T) {
	startedBrowser(t)
	full, read := rand.Text(), rand.Text()
	s := cluster.New(t, cluster.Options{Alone: true, Flags: []string{"--token", full, "--read-token", read}}).Nodes[0].Start()
	p := open(t, s, "#/console")
	signIn := func(token string) {
		t.Helper()
		p.until(`document.activeElement.id === "token"`)
		p.press(token + kb.Enter)
	}
	p.see("main", "^Sign in")
	p.wantLabels()
	signIn("not-the-token")
	p.see("#refused", "does not take that token")

	signIn(read)
	p.see(".top", "read-only Live")
	p.run("SHOW NODES")
	p.see("#answers", "n1 up")
	p.run(create("t"))
	p.see("#answers [role=alert]", "read-only")
	p.tabTo("#sign-out")
	p.press(kb.Enter)

	signIn(full)
	p.see(".top", "Console Live")
	p.do(chromedp.Reload())
	p.run(create("t"))
	p.see("#answers", "^CREATE TABLE t$")
	if elsewhere := p.eval[string](`location.href + document.cookie + JSON.stringify(localStorage)`); strings.Contains(elsewhere, full) || p.asked(full)+p.asked(read) > 0 {
		t.Error("a token is in a URL, a cookie or lasting storage")
	}
	open(t, s, "").see("main", "^Sign in")
}
