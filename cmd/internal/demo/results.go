package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/router/client"
)

// linePace is the time between two lines of results.
const linePace = 500 * time.Millisecond

// result has the columns of all the pipelines in demo.sql.
type result struct {
	Window                     struct{ Start, End string } `json:"time_window"`
	Campaign                   int                         `json:"campaign_id"`
	Ad                         int                         `json:"ad_id"`
	User                       string                      `json:"user_id"`
	Impressions, Users, Clicks int
}

// feed is a pipeline's results, which come faster than anybody can read.
type feed struct {
	table    string
	describe func(result) string

	mu sync.Mutex
	// latest is the last of the rows that have come since one was shown.
	latest []byte
	rows   int
}

func newFeeds() []*feed {
	return []*feed{
		{table: "tumble_impressions", describe: func(r result) string { return fmt.Sprintf("campaign %d: %d impressions", r.Campaign, r.Impressions) }},
		{table: "hop_users", describe: func(r result) string { return fmt.Sprintf("ad %d: %d distinct users", r.Ad, r.Users) }},
		{table: "session_visits", describe: func(r result) string { return fmt.Sprintf("user %s: %d impressions", r.User, r.Impressions) }},
		{table: "join_clicks", describe: func(r result) string {
			return fmt.Sprintf("ad %d: %d shown, %d clicked", r.Ad, r.Impressions, r.Clicks)
		}},
	}
}

// showResults prints a sample of each pipeline's results in turn, until ctx ends.
func showResults(ctx context.Context, server *client.Client, to io.Writer, out narrator) error {
	feeds := newFeeds()
	for _, f := range feeds {
		go func() {
			// The user is free to drop a pipeline.
			if err := f.follow(ctx, server); ctx.Err() == nil {
				out.say("* No more results from %s: %v", f.table, err)
			}
		}()
	}
	for turn := 0; wait.Sleep(ctx, linePace); turn++ {
		if err := feeds[turn%len(feeds)].show(to); err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) follow(ctx context.Context, server *client.Client) error {
	for rows, err := range server.Tail(ctx, f.table, client.TailOptions{FromStart: true}) {
		if err != nil {
			return err
		}
		f.mu.Lock()
		for line := range bytes.Lines(rows.Lines) {
			f.latest, f.rows = line, f.rows+1
		}
		f.mu.Unlock()
	}
	return nil
}

// show prints a line, if there have been results since the last.
func (f *feed) show(to io.Writer) error {
	f.mu.Lock()
	latest, rows := f.latest, f.rows
	f.rows = 0
	f.mu.Unlock()
	if rows == 0 {
		return nil
	}
	var r result
	if err := json.Unmarshal(latest, &r); err != nil {
		return fmt.Errorf("cannot read a result of %s: %w", f.table, err)
	}
	_, err := fmt.Fprintf(to, "%-18s  %s-%s  %-30s  1 of %d\n", f.table, clock(r.Window.Start), clock(r.Window.End), f.describe(r), rows)
	return err
}

// clock returns a timestamp's time of day, in whole seconds.
func clock(timestamp string) string {
	_, timeOfDay, _ := strings.Cut(timestamp, "T")
	whole, _, _ := strings.Cut(timeOfDay, ".")
	return whole
}
