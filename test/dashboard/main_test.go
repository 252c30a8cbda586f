//go:build unix

// Package dashboard_test uses the dashboard of real clusters in Chromium, as an operator does.
package dashboard_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

// The browser resolves these two names, to loopback, and no other.
const (
	otherSite   = "other.test"
	reboundSite = "rebound.test"
)

// browser is shared by all the tests, which run one at a time. The first to need it starts it.
var browser struct {
	ctx  context.Context
	stop func()
}

func TestMain(m *testing.M) {
	browser.stop = func() {}
	defer func() { browser.stop() }()
	weir.Main(m)
}

func startedBrowser(t testing.TB) context.Context {
	t.Helper()
	if browser.ctx != nil {
		return browser.ctx
	}
	// With no directory given, chromedp makes a new one for the profile, and removes it.
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(cluster.Program(t, "chromium")), chromedp.WindowSize(1440, 900), chromedp.StartTimeout(cluster.Patience),
		chromedp.Flag("host-resolver-rules", "MAP "+otherSite+" 127.0.0.1, MAP "+reboundSite+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Getuid() == 0),
	}
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run no-proxy-server disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	browser.ctx, browser.stop = ctx, func() { stop(); release() }
	cluster.Must(t, chromedp.Do(ctx))
	return ctx
}
