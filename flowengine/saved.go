package flowengine

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"

	"github.com/weirstream/weir/internal/gojson"
)

// savedVersion is that of the format of a savedRun.
const savedVersion = 1

// savedRun is a session at rest between two turns. It is a stored format.
type savedRun struct {
	Version int `json:"version"`
	savedScope
	Completed bool   `json:"completed,omitzero"`
	Parkings  uint64 `json:"parkings,omitzero"`
	// Waiting has the resumes that have released nothing yet.
	Waiting []savedResume `json:"waiting,omitempty"`
}

type savedResume struct {
	Block  string `json:"block"`
	Record string `json:"record,omitempty"`
	Value  string `json:"value,omitempty"`
}

// savedScope knows steps by name, so that a flow may gain others.
type savedScope struct {
	Owed  []string             `json:"owed,omitempty"`
	Steps map[string]savedStep `json:"steps,omitempty"`
}

type savedStep struct {
	Kind kind           `json:"kind"`
	Held jsontext.Value `json:"held"`
}

func encode[T any](value T) (jsontext.Value, error) { return json.Marshal(&value, gojson.Whole) }

var whollyKnown = json.JoinOptions(gojson.Exact, json.RejectUnknownMembers(true))

// decodeSaved refuses a field that T lacks, since that would be lost when it is next saved.
func decodeSaved[T any](saved jsontext.Value) (value T, err error) {
	if err = json.Unmarshal(saved, &value, whollyKnown); err != nil {
		return *new(T), explainJSON(err)
	}
	return value, nil
}

func (sc *scope) save() (saved savedScope, err error) {
	for _, s := range sc.owed {
		saved.Owed = append(saved.Owed, s.name)
	}
	saved.Steps = map[string]savedStep{}
	for s, h := range sc.holdings() {
		held, err := h.save()
		if err != nil {
			return saved, fmt.Errorf("step %q: %w", s.name, err)
		}
		saved.Steps[s.name] = savedStep{s.kind, held}
	}
	return saved, nil
}

func (sc *scope) load(saved savedScope) error {
	for _, s := range sc.region.holders {
		if s.seeded && slices.Contains(saved.Owed, s.name) {
			sc.owed = append(sc.owed, s)
		}
	}
	for name, state := range saved.Steps {
		switch s := sc.session.engine.byName[name]; {
		case s == nil:
			return fmt.Errorf("it holds records at step %q, which the flow no longer has", name)
		case s.kind != state.Kind:
			return fmt.Errorf("step %q was a %s, and is now a %s", name, state.Kind, s.kind)
		case s.region != sc.region:
			return fmt.Errorf("step %q has moved into or out of a fork", name)
		default:
			if err := sc.of(s).load(state.Held); err != nil {
				return fmt.Errorf("step %q: %w", name, err)
			}
		}
	}
	return nil
}
