package runs

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// takes has the fields that each action in an inbox may have, beyond a key and a run.
var takes = map[Action][]string{
	Offer:    {"step", "payload"},
	Add:      {"step", "payload"},
	Complete: nil,
	Resume:   {"step", "payload", "record", "id"},
	Cancel:   nil,
}

// Check says why a command cannot be in the inbox of any flow, if it cannot.
func (c Command) Check() error {
	allowed, known := takes[c.Action]
	switch {
	case !known:
		return fmt.Errorf("no action %.60q: the actions are offer, add, complete, resume and cancel", c.Action)
	case c.Key == "":
		return errors.New("the key is empty: give one, such as an order's number")
	case c.Run == "" && (c.Action == Add || c.Action == Complete):
		return fmt.Errorf("%s needs the id of a run", c.Action)
	case c.Run == FedRun && (c.Action == Offer || c.Action == Add):
		return fmt.Errorf("the id %q is kept for the run that a flow's query feeds: choose another", c.Run)
	case len(c.Payload) > MaxPayload:
		return fmt.Errorf("the payload has %d bytes, and the limit is %d MiB: add records to an open run in smaller parts", len(c.Payload), MaxPayload>>20)
	}
	for _, f := range [...]struct{ name, text string }{{"key", c.Key}, {"run", c.Run}, {"step", c.Step}, {"payload", c.Payload}, {"record", c.Record}, {"id", c.ID}} {
		switch {
		case f.text == "":
		case f.name != "key" && f.name != "run" && !slices.Contains(allowed, f.name):
			return fmt.Errorf("%s takes no %s: leave it out", c.Action, f.name)
		case f.name != "payload" && len(f.text) > MaxName:
			return fmt.Errorf("the %s has %d bytes, and the limit is %d", f.name, len(f.text), MaxName)
		case !utf8.ValidString(f.text):
			return fmt.Errorf("the %s is not UTF-8: write its bytes in hex or base64", f.name)
		}
	}
	return nil
}
