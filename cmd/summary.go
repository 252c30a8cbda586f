package cmd

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/node"
)

// summarize says what became of each pipeline's rows and, if that is kept, of its state.
func summarize(w io.Writer, job *node.Job, elapsed time.Duration, kept bool) {
	var text strings.Builder
	for _, s := range job.Statuses() {
		fmt.Fprintf(&text, "%s: %s after %s: %s in, %s out, %s late, %s bad\n", s.Name, s.Phase, elapsed.Round(time.Millisecond),
			rows(s.In), humanize.Comma(s.Out), humanize.Comma(s.Late), humanize.Comma(s.Bad))
		if s.Before.In > 0 {
			fmt.Fprintf(&text, "  It resumed from a checkpoint: this run added %s in and %s out.\n", rows(s.In-s.Before.In), humanize.Comma(s.Out-s.Before.Out))
		}
		for _, step := range s.DroppedSteps {
			fmt.Fprintf(&text, "  The query no longer has this step, so any results that it had not given yet are gone: %s\n", step)
		}
		if kept && s.StateBytes > 0 {
			fmt.Fprintf(&text, "  Its state takes %s of memory.\n", humanize.IBytes(uint64(s.StateBytes)))
		}
		if file := job.RejectedFile(s.Name); file != "" {
			which := "they are"
			if s.Late+s.Bad > dataflow.MaxRejected {
				which = "the last " + humanize.Comma(dataflow.MaxRejected) + " are"
			}
			fmt.Fprintf(&text, "  Late or rejected: %s; %s in %s\n", rows(s.Late+s.Bad), which, file)
		}
		if s.Skipped > 0 {
			fmt.Fprintf(&text, "  Tombstones and empty messages: %s; skipped.\n", humanize.Comma(s.Skipped))
		}
		if s.Future > 0 {
			fmt.Fprintf(&text, "  Dated in the future, past 'max_future': %s; processed, but the watermark did not follow.\n", rows(s.Future))
		}
	}
	_, _ = io.WriteString(w, text.String()) // There is nowhere left to report a failure.
}

func rows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return humanize.Comma(n) + " rows"
}
