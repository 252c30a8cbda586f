package dataflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// Outline is what decides whether a plan can go on from another's checkpoint. It is stored.
type Outline struct {
	// Tables says where each source's rows are, by its name in lower case.
	Tables map[string]string `json:"tables"`
	// Steps describes each keyed operator and its state, by its id.
	Steps map[uint64]string `json:"steps"`
	// Fixed has what else must stay as it is, for as long as both plans have it.
	Fixed map[string]string `json:"fixed"`
}

// ChangedError says that saved state belongs to a plan that this one cannot go on from.
type ChangedError struct{ Reason string }

func (e *ChangedError) Error() string {
	return "the query has changed since its state was saved: " + e.Reason
}

func changed(format string, args ...any) *ChangedError {
	return &ChangedError{fmt.Sprintf(format, args...)}
}

// Follows returns the steps whose state is lost by going on from an old plan, or says why that would give wrong results.
func (o Outline) Follows(old Outline) (dropped []string, _ *ChangedError) {
	if err := o.keepsPlaces(old); err != nil {
		return nil, err
	}
	dropped = old.stepsBeside(o)
	added := o.stepsBeside(old)
	if added == nil {
		return dropped, nil
	}
	reason := "a step is new or has another input, so it lacks the rows that have been read"
	if dropped != nil {
		reason += ", and the old one's state would be lost\n  was: " + strings.Join(dropped, "\n  was: ")
	}
	return nil, changed("%s\n  now: %s", reason, strings.Join(added, "\n  now: "))
}

func (o Outline) keepsPlaces(old Outline) *ChangedError {
	for _, what := range slices.Sorted(maps.Keys(o.Fixed)) {
		if was, had := old.Fixed[what]; had && was != o.Fixed[what] {
			was, now := firstDifference(was, o.Fixed[what])
			return changed("%s is not the same\n  was: %s\n  now: %s", what, was, now)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Tables)) {
		was, had := old.Tables[name]
		if had && was != o.Tables[name] {
			return changed("the positions in %s would be lost\n  was: %s\n  now: %s", name, was, o.Tables[name])
		}
		for _, other := range slices.Sorted(maps.Keys(old.Tables)) {
			if _, stays := o.Tables[other]; !had && !stays && old.Tables[other] == o.Tables[name] {
				return changed("%s would read again what was read as %s, since positions go by a table's name", name, other)
			}
		}
	}
	return nil
}

func (o Outline) stepsBeside(other Outline) (steps []string) {
	for id, step := range o.Steps {
		if _, shared := other.Steps[id]; !shared {
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	return steps
}

func firstDifference(a, b string) (lineA, lineB string) {
	for lineA == lineB && a+b != "" {
		lineA, a, _ = strings.Cut(a, "\n")
		lineB, b, _ = strings.Cut(b, "\n")
	}
	return lineA, lineB
}

// adopt checks that the plan can go on from what has been saved, and finds the state that it has no use for.
func (c *Coordinator) adopt() error {
	saved := c.ledger.signature()
	if saved == "" {
		return nil
	}
	c.status.Partitions = c.log.Last().Partitions
	var old Outline
	outlined := json.Unmarshal(c.ledger.tables[metaTable][outlineKey], &old) == nil && old.Fixed != nil
	switch {
	case saved == c.plan.Signature:
		// A signature lacks options, of which a sink's key must stay.
		if err := c.plan.Outline.keepsPlaces(old); err != nil {
			return err
		}
	case !outlined:
		was, now := firstDifference(saved, c.plan.Signature)
		return changed("its checkpoint is of an older Weir, and must be run once with the query unchanged\n  was: %s\n  now: %s", was, now)
	default:
		if c.ledger.progress.In == 0 {
			old.Steps = c.plan.Outline.Steps // None has missed a row.
		}
		var err *ChangedError
		if c.status.DroppedSteps, err = c.plan.Outline.Follows(old); err != nil {
			return err
		}
	}
	for id := range c.ledger.progress.Watermarks {
		if slices.ContainsFunc(c.graph.keyed, func(n *Node) bool { return n.Keyed.ID == id }) {
			continue
		} else if err := c.discard(id); err != nil {
			return err
		}
	}
	return nil
}

// discard has the next commit remove all of an operator's state.
func (c *Coordinator) discard(operator uint64) (err error) {
	snapshot, err := c.log.Snapshot()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	for id := range partition.ID(c.status.Partitions) {
		at, tables := checkpoint.Address{Operator: operator, Partition: id}, map[checkpoint.Table]bool{}
		if err := snapshot.Replay(at, func(r checkpoint.Record) error { tables[r.Table] = r.Op != checkpoint.Drop; return nil }); err != nil {
			return err
		}
		var changes checkpoint.Changes
		for table, live := range tables {
			if live {
				changes.Add(checkpoint.Record{Op: checkpoint.Drop, Table: table}, nil)
			}
		}
		if changes.Bytes != nil {
			c.discarded = append(c.discarded, checkpoint.Section{Address: at, Records: changes.Bytes})
		}
	}
	return nil
}

// putPlan records the plan. If it is another, the positions of the tables that it does not read go.
func (l *ledger) putPlan(p *Plan) error {
	if l.signature() == p.Signature && l.tables[metaTable][outlineKey] != nil {
		return nil
	}
	for key := range l.tables[positionTable] {
		table, _, _ := strings.Cut(key, "\x00")
		if _, read := p.Outline.Tables[table]; !read && l.signature() != "" && l.signature() != p.Signature {
			l.delete(positionTable, key)
		}
	}
	outline, err := json.Marshal(p.Outline)
	l.put(metaTable, signatureKey, []byte(p.Signature))
	l.put(metaTable, outlineKey, outline)
	return err
}
