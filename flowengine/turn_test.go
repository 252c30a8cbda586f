package flowengine_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/runs"
)

// A run that is saved and loaded between its commands gives what the model does, and its calls
// have the same ids, wherever it is cut into turns.
func TestSavedRunsAgreeWithTheModel(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+seedCount()/3 && !t.Failed(); seed++ {
		var ids [][]string
		for _, commandsATurn := range []int{1, 3} {
			synctest.Test(t, func(t *testing.T) {
				s := newScenario(seed, false)
				var set extension.Set
				if err := flowengine.Must(s.steps.Close("random", s.options...)).AddTo(&set); err != nil {
					t.Fatal(err)
				}
				for i, script := range s.scripts {
					if got, want := script.inTurns(t, set.Flows["random"], fmt.Sprint(i), commandsATurn), script.rows(); got != want {
						t.Errorf("-seed %d, %+v:\n got %s\nwant %s", seed, script.actions, got, want)
					}
				}
				ids = append(ids, slices.Sorted(maps.Keys(s.calls)))
			})
		}
		if len(ids) == 2 && !slices.Equal(ids[0], ids[1]) {
			t.Errorf("-seed %d: the calls have other ids in other turns", seed)
		}
	}
}

func TestAShorterDeadlineCountsForNewRecords(t *testing.T) {
	var saved []byte
	var due time.Time
	for _, deadline := range []time.Duration{0, time.Hour, time.Minute} {
		var set extension.Set
		flow := flowengine.Must(flowengine.From[int]().Just(func(int) {}).Block(flowengine.Block[int, int]{Name: "b", Deadline: deadline}).Close("f"))
		if err := flow.AddTo(&set); err != nil {
			t.Fatal(err)
		}
		out := set.Flows["f"].Take(t.Context(), extension.Turn{Saved: saved, Commands: []runs.Command{{Action: runs.Add, Payload: "1"}}})
		saved, due = out.Saved, out.Due
	}
	if due.IsZero() || time.Until(due) > time.Minute {
		t.Errorf("it is due at %v", due)
	}
}

func (s script) rows() (rows string) {
	for _, n := range s.results {
		rows += fmt.Sprintf(`{"value":%d}`, n)
	}
	return rows
}

func (s script) inTurns(t *testing.T, flow *extension.Flow, id string, commandsATurn int) string {
	turn, all := extension.Turn{Key: "k", Run: id}, extension.Outcome{}
	take := func() {
		if len(turn.Commands) > 0 {
			if all = all.Then(flow.Take(t.Context(), turn)); all.Err != nil || all.Refused != nil {
				t.Errorf("%v %v", all.Err, all.Refused)
			}
			turn.Saved, turn.Commands = all.Saved, nil
		}
	}
	turn.Commands = []runs.Command{{Action: runs.Add, Step: s.entry}}
	for i, a := range s.actions {
		c := runs.Command{Action: runs.Complete, Origin: uint64(i)}
		switch {
		case a.offer != nil:
			c.Action, c.Step, c.Payload = runs.Add, s.entry, strings.Trim(fmt.Sprint(a.offer), "[]")
		case a.resume != nil && a.released == 0:
			continue // On a cluster it would wait.
		case a.resume != nil:
			c.Action, c.Step, c.Record, c.Payload = runs.Resume, a.resume.name, a.key, fmt.Sprint(a.value)
		case !a.complete:
			take()
			until := time.Now().Add(a.sleep)
			for !all.Due.IsZero() && all.Due.Before(until) {
				time.Sleep(time.Until(all.Due))
				turn.Commands = []runs.Command{{Action: runs.Expire}}
				take()
			}
			time.Sleep(time.Until(until))
			continue
		}
		if turn.Commands = append(turn.Commands, c); len(turn.Commands) >= commandsATurn {
			take()
		}
	}
	if take(); len(all.Saved) > 0 {
		t.Errorf("the run has not ended: %s", all.Saved)
	}
	return strings.ReplaceAll(string(all.Rows), "\n", "")
}
