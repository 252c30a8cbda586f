package cmd

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/node"
)

const refreshInterval = 200 * time.Millisecond

// console is standard output, with a line of progress below it on a terminal.
type console struct {
	terminal bool

	mu      sync.Mutex
	drawn   bool
	midLine bool
	printed bool
}

func newConsole() *console {
	return &console{terminal: term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.printed, c.midLine = true, len(p) > 0 && p[len(p)-1] != '\n'
	return os.Stdout.Write(p)
}

func (c *console) erase() {
	if c.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		c.drawn = false
	}
}

// show prints notices to keep, and then replaces the line of progress.
func (c *console) show(notices, progress string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprint(os.Stderr, notices)
	if c.terminal && !c.midLine && progress != "" {
		// A line that wraps could not be erased.
		if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && 0 < width && width <= len(progress) {
			progress = progress[:width-1]
		}
		fmt.Fprint(os.Stderr, progress)
		c.drawn = true
	}
}

// watch shows progress, and says when a pipeline pauses or fails, until stop is called.
func (c *console) watch(statuses func() []node.Status) (stop func()) {
	stopped, start := make(chan struct{}), time.Now()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(refreshInterval)
		defer ticker.Stop()
		told := map[string]dataflow.Phase{}
		for {
			select {
			case <-ticker.C:
				now := statuses()
				c.show(notices(now, told), progress(now, time.Since(start)))
			case <-stopped:
				c.show("", "")
				return
			}
		}
	})
	return func() { close(stopped); watcher.Wait() }
}

// notices tells of pipelines that wait, or have stopped while others go on. It updates told.
func notices(statuses []node.Status, told map[string]dataflow.Phase) string {
	var text strings.Builder
	for _, s := range statuses {
		var news dataflow.Phase
		if s.Reason != "" && (len(statuses) > 1 || s.Phase == dataflow.Recovering || s.Phase == dataflow.Running) {
			news = s.Phase
		}
		if reason, _, _ := strings.Cut(s.Reason, "\n"); news != "" && news != told[s.Name] {
			fmt.Fprintf(&text, "%s: %s: %s\n", s.Name, s.Phase, reason)
		} else if news == "" && told[s.Name] != "" && s.Phase == dataflow.Running {
			fmt.Fprintf(&text, "%s: running again\n", s.Name)
		}
		told[s.Name] = news
	}
	return text.String()
}

func progress(statuses []node.Status, elapsed time.Duration) string {
	var read, total, rows, lag int64
	for _, s := range statuses {
		read, rows, lag = read+s.BytesRead, rows+s.In-s.Before.In, lag+s.LagRows
		if total += s.BytesToRead; s.Phase == dataflow.Failed {
			total -= s.BytesToRead - s.BytesRead
		}
	}
	if total == 0 && rows > 0 {
		return fmt.Sprintf("%s rows committed, %s waiting", humanize.Comma(rows), humanize.Comma(lag))
	} else if read == 0 || total == 0 {
		return "starting"
	}
	rate := float64(read) / elapsed.Seconds()
	left := time.Duration(float64(total-read) / rate * float64(time.Second))
	return fmt.Sprintf("%3d%%  %s of %s  %s/s  %s left  %s rows committed", 100*read/total,
		humanize.Bytes(uint64(read)), humanize.Bytes(uint64(total)), humanize.Bytes(uint64(rate)),
		left.Round(time.Second), humanize.Comma(rows))
}
