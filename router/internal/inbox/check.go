// Package inbox owns how commands become the rows of a flow's inbox: their checks against
// its steps, their refusals, and the ids of runs. Storing the rows is package route's.
package inbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/suggest"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// Row returns a command as an inbox has it.
func Row(c *weirv1.Command) runs.Command {
	return runs.Command{Key: c.Key, Run: c.Run, Action: runs.Action(c.Action), Step: c.Step, Payload: c.Payload, Record: c.Record, ID: c.Id}
}

// Places are the names of a flow's steps that can be offered to, and of its blocks.
type Places struct{ Steps, Blocks []string }

// step returns the place that a command is for.
func (p Places) step(c runs.Command) (string, error) {
	switch {
	case c.Action != runs.Resume:
		if c.Step == "" {
			return "", nil
		}
		return c.Step, among("named step", c.Step, p.Steps)
	case len(p.Blocks) == 0:
		return "", errors.New("the flow has no block, so there is nothing to resume")
	case c.Step != "":
		return c.Step, among("block", c.Step, p.Blocks)
	case len(p.Blocks) > 1:
		return "", fmt.Errorf("say which block to resume: the flow has %s", strings.Join(p.Blocks, ", "))
	default:
		return p.Blocks[0], nil
	}
}

func among(kind, name string, names []string) error {
	if slices.Contains(names, name) {
		return nil
	}
	all := "the flow has none"
	if len(names) > 0 {
		all = "the flow has " + strings.Join(names, ", ")
	}
	return fmt.Errorf("no %s %.200q: %s", kind, name, suggest.Hint(name, names, all))
}
