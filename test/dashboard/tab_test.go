//go:build unix

package dashboard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weirstream/weir/test/internal/cluster"
)

// tab is a page in the browser. Its methods fail the test on an error.
type tab struct {
	t   testing.TB
	ctx context.Context

	mu sync.Mutex
	// requests are the URLs that it has asked for, and faults its exceptions and breaches of policy.
	requests, faults []string
}

func newTab(t testing.TB, options ...chromedp.ContextOption) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(startedBrowser(t), options...)
	t.Cleanup(closeTab)
	p := &tab{t: t, ctx: ctx}
	cluster.Must(t, chromedp.Listen(ctx, func(event any) {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			p.requests = append(p.requests, e.Request.URL)
		case *runtime.EventExceptionThrown:
			p.faults = append(p.faults, e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				p.faults = append(p.faults, e.Entry.Text)
			}
		}
	}))
	return p
}

// open shows a server's dashboard. In the end it must have had no fault, and have asked no other origin for anything.
func open(t testing.TB, s *cluster.Server, fragment string, options ...chromedp.ContextOption) *tab {
	t.Helper()
	p, origin := newTab(t, options...), "http://"+s.HTTP()+"/"
	t.Cleanup(func() {
		all, own := p.asked(""), p.asked(origin)
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(p.faults) > 0 || all == 0 || own < all {
			t.Errorf("the page had the faults %q, and asked for %q", p.faults, p.requests)
		}
	})
	p.do(chromedp.Navigate(origin + fragment))
	return p
}

// asked counts the requests whose URL has some text.
func (p *tab) asked(text string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(p.requests), func(url string) bool { return !strings.Contains(url, text) }))
}

func (p *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, cluster.Patience)
	defer cancel()
	cluster.Must(p.t, chromedp.Do(ctx, actions...))
}

// eval returns the value of a JavaScript expression, once any promise has settled.
func (p *tab) eval[T any](expression string) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, cluster.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	cluster.Must(p.t, err)
	return value
}

func literal(text string) string {
	quoted, _ := json.Marshal(text) // Any string can be.
	return string(quoted)
}

// until waits for an expression to be true. It outlasts a navigation.
func (p *tab) until(expression string) {
	p.t.Helper()
	cluster.Eventually(p.t, func() error {
		if holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](expression)); err != nil || !holds {
			return fmt.Errorf("%s is not true (%v)", expression, err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}

// see waits until the visible text of what a selector finds matches a pattern, with each run of white space as one space.
func (p *tab) see(selector, pattern string) {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	expression := `[...document.querySelectorAll(` + literal(selector) + `)].filter((e) => e.checkVisibility()).map((e) => e.innerText).join(" ")`
	cluster.Eventually(p.t, func() error {
		text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](expression))
		if text = strings.Join(strings.Fields(text), " "); err != nil || !wanted.MatchString(text) {
			return fmt.Errorf("%s has no %q (%v): %.2000s", selector, pattern, err, text) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}

func (p *tab) press(keys string, modifiers ...chromedp.Modifier) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// tabTo presses Tab until an element that matches a selector has the focus.
func (p *tab) tabTo(selector string) {
	p.t.Helper()
	for range 50 {
		if p.eval[bool](`document.activeElement.matches(` + literal(selector) + `)`) {
			return
		}
		p.press(kb.Tab)
	}
	p.t.Fatalf("Tab does not reach %s", selector)
}

// run replaces the console's script, and runs it.
func (p *tab) run(sql string) {
	p.t.Helper()
	p.until(`document.querySelector("#run")?.textContent === "Run"`)
	p.tabTo("#sql")
	p.press("a", kb.ModifierCtrl)
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: sql})
	cluster.Must(p.t, err)
	p.press(kb.Enter, kb.ModifierCtrl)
}
