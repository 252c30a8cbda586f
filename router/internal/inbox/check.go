// Package inbox owns how commands become the rows of a flow's inbox: the checks, which
// servers and the Go client share, and the ids of runs. Storing the rows is package route's.
package inbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/suggest"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// takes has the fields that each action may have, beyond a key and a run.
var takes = map[runs.Action][]string{
	runs.Offer:    {"step", "payload"},
	runs.Add:      {"step", "payload"},
	runs.Complete: nil,
	runs.Resume:   {"step", "payload", "record", "id"},
	runs.Cancel:   nil,
}

// Check says what is wrong with a command, whatever its flow.
func Check(c *weirv1.Command) error {
	action := runs.Action(c.Action)
	allowed, known := takes[action]
	switch {
	case !known:
		return fmt.Errorf("no action %.60q: the actions are offer, add, complete, resume and cancel", c.Action)
	case c.Key == "":
		return errors.New("the key is empty: give one, such as an order's number")
	case c.Run == "" && (action == runs.Add || action == runs.Complete):
		return fmt.Errorf("%s needs the id of a run", action)
	case c.Run == runs.FedRun && (action == runs.Offer || action == runs.Add):
		return fmt.Errorf("the id %q is kept for the run that a flow's query feeds: choose another", c.Run)
	case len(c.Payload) > runs.MaxPayload:
		return fmt.Errorf("the payload has %d bytes, and the limit is %d MiB: add records to an open run in smaller parts", len(c.Payload), runs.MaxPayload>>20)
	}
	for _, f := range [...]struct{ name, text string }{{"key", c.Key}, {"run", c.Run}, {"step", c.Step}, {"payload", c.Payload}, {"record", c.Record}, {"id", c.Id}} {
		switch {
		case f.text == "":
		case f.name != "key" && f.name != "run" && !slices.Contains(allowed, f.name):
			return fmt.Errorf("%s takes no %s: leave it out", action, f.name)
		case f.name != "payload" && len(f.text) > runs.MaxName:
			return fmt.Errorf("the %s has %d bytes, and the limit is %d", f.name, len(f.text), runs.MaxName)
		case !utf8.ValidString(f.text):
			return fmt.Errorf("the %s is not UTF-8: write its bytes in hex or base64", f.name)
		}
	}
	return nil
}

// Places are the names of a flow's steps that can be offered to, and of its blocks.
type Places struct{ Steps, Blocks []string }

// step returns the place that a command is for.
func (p Places) step(c *weirv1.Command) (string, error) {
	switch {
	case runs.Action(c.Action) != runs.Resume:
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
