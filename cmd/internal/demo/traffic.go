package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/router/client"
)

const (
	// maxRate keeps the directory to about a gigabyte.
	maxRate = 100_000
	// trafficStep is the time that one batch of rows covers.
	trafficStep = 100 * time.Millisecond
	// headStart is how far in the past the traffic begins, so that the first windows close at once.
	headStart = 4 * time.Second
	// disorder is the most by which an impression is older than the batch that has it. The watermarks allow for more.
	disorder = 500 * time.Millisecond

	ads, campaigns = 20, 5
	// A user sees about so many ads, in a visit of about so many seconds.
	visitAds, visitSeconds = 8, 3
)

// sendTraffic writes impressions and clicks until ctx ends.
func sendTraffic(ctx context.Context, server *client.Client, rate int) error {
	impressions, err := server.NewWriter(ctx, "ad_impressions", client.WriterOptions{})
	if err != nil {
		return err
	}
	defer func() { _, _ = impressions.Close(ctx) }() // The demo is ending.
	clicks, err := server.NewWriter(ctx, "ad_clicks", client.WriterOptions{})
	if err != nil {
		return err
	}
	defer func() { _, _ = clicks.Close(ctx) }() // Likewise.

	source := audience{rate: rate}
	for at := time.Now().Add(-headStart); wait.Sleep(ctx, time.Until(at)); at = at.Add(trafficStep) {
		// After a stall, or a laptop's sleep, the traffic that was missed is left out.
		if now := time.Now(); now.Round(0).Sub(at) > 2*headStart {
			at = now
		}
		shown, clicked := source.step(at)
		if err := errors.Join(impressions.Write(ctx, shown), clicks.Write(ctx, clicked)); err != nil {
			return fmt.Errorf("cannot send the demo's traffic: %w", err)
		}
	}
	return nil
}

// audience makes up traffic: users come and go, some ads are shown more, and some get more clicks.
type audience struct{ rate, steps, shown int }

// step returns the JSON lines of the trafficStep that ends at a time.
func (a *audience) step(at time.Time) (impressions, clicks []byte) {
	a.steps++
	for due := a.steps * a.rate / int(time.Second/trafficStep); a.shown < due; a.shown++ {
		ad := 1 + min(rand.IntN(ads), rand.IntN(ads))
		user := a.shown/visitAds + rand.IntN(1+a.rate*visitSeconds/visitAds)
		impressions = fmt.Appendf(impressions, `{"impression_id":"i%d","ad_id":%d,"campaign_id":%d,"user_id":"u%d","impression_time":"%s"}`+"\n",
			a.shown, ad, 1+ad%campaigns, user, stamp(at.Add(-rand.N(disorder))))
		if percent := 3 + ad%7; rand.IntN(100) < percent {
			clicks = fmt.Appendf(clicks, `{"click_id":"c%d","impression_id":"i%[1]d","ad_id":%d,"click_time":"%s"}`+"\n", a.shown, ad, stamp(at))
		}
	}
	return impressions, clicks
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000") }
