package operator_test

import (
	"encoding/json/v2"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine"
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

const (
	deadline  = time.Hour
	retention = 24 * time.Hour
)

// reviewed parks each number, and gives it with its decision. "again" parks it once more.
func reviewed() extension.Part {
	type released = flowengine.Released[int, string]
	return flowengine.Must(flowengine.From[int]().
		Just(func(int) {}).
		Map(func(n int) released { return released{Record: n} }).
		Map(func(r released) int { return r.Record }).Named("submit").
		Block(flowengine.Block[int, string]{Name: "review", Deadline: deadline}).
		Loop("submit", func(r released) bool { return r.Value == "again" }).
		Map(func(r released) string { return fmt.Sprint(r.Record, ":", r.Value) }).
		Close("f"))
}

// rig is a flow's operator over one partition, whose every barrier is followed by a crash.
type rig struct {
	*testing.T
	flow    operator.Flow
	op      operator.Background
	state   *state.Keyed
	changes [][]byte
	rows    uint64
	// out has the results and the reasons for what was set aside.
	out []string
}

func newRig(t *testing.T, changes ...[]byte) *rig {
	var set extension.Set
	r := &rig{T: t, changes: changes}
	r.must(reviewed().AddTo(&set))
	text := []column.Field{{Name: "value", Type: column.Of(column.Text)}}
	r.flow = operator.Flow{
		Name: "f", Code: set.Flows["f"], Scheme: partition.Hashed(1), Retention: retention,
		NewDecoder: func() format.Decoder { return jsonl.NewDecoder(text, []bool{true}, jsonl.Options{}) },
	}
	r.restore()
	t.Cleanup(func() { r.op.Close() })
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) restore() {
	p := state.NewPartition(0, r.flow.Shapes())
	for _, run := range r.changes {
		for record, err := range checkpoint.Records(run) {
			r.must(err)
			r.must(p.Apply(record))
		}
	}
	p.MarkSaved()
	r.state = state.NewKeyed(partition.Even(1, 1))
	r.state.Attach(p)
	r.op = r.flow.Final(r.env(r)).(operator.Background)
	r.must(r.op.Adopt())
}

func (r *rig) env(next operator.Operator) operator.Env {
	return operator.Env{
		Next: next, State: r.state, Sampler: hotkey.NewSampler(1), Ask: func() {}, Hurry: func() {},
		SetAside: func(rejection operator.Rejection) { r.out = append(r.out, rejection.Reason) },
	}
}

func (r *rig) crash() {
	r.op.Barrier(false, nil)
	r.changes = append(r.changes, r.state.Owned()[0].TakeChanges())
	r.op.Close()
	r.restore()
}

func (r *rig) Process(b *operator.Batch) error {
	for row := range b.Len {
		r.out = append(r.out, string(b.Cols[0].Text(row)))
	}
	return nil
}

func (*rig) Advance(int64) error                { return nil }
func (*rig) Flush() error                       { return nil }
func (*rig) Highest() int64                     { return operator.NoWatermark }
func (*rig) Watermarks() []int64                { return nil }
func (*rig) Describe(int32) (place, row string) { return "", "" }
func (r *rig) Identify(int32) uint64            { return r.rows }

// send takes a command as "ACTION RUN PAYLOAD ID", with - for what is missing.
func (r *rig) send(command string) {
	words := append(strings.Split(strings.ReplaceAll(command, "-", ""), " "), "", "", "")
	c := runs.Command{Key: "k", Action: runs.Action(words[0]), Run: words[1], Payload: words[2], ID: words[3]}
	if c.Action == runs.Resume {
		c.Step = "review"
	}
	var fields []column.Field
	for _, name := range runs.InboxColumns {
		fields = append(fields, column.Field{Name: name, Type: column.Of(column.Text)})
	}
	line, err := json.Marshal(c)
	r.must(err)
	decoded := jsonl.NewDecoder(fields, slices.Repeat([]bool{true}, len(fields)), jsonl.Options{}).Decode(line)
	r.rows++
	r.must(r.flow.PackCommands(r.env(r.op)).Process(&operator.Batch{Batch: decoded.Batch, Origin: r, Rows: []int32{0}}))
}

// work lets time pass, and then works until there is nothing to do.
func (r *rig) work(pause time.Duration) {
	for time.Sleep(pause); ; {
		synctest.Wait()
		select {
		case <-r.op.Woken():
			r.must(r.op.Work())
		default:
			return
		}
	}
}

func (r *rig) statuses() string {
	var all []string
	for _, run := range r.op.Barrier(false, []runs.Question{{Limit: 100}}).Answers[0].Runs {
		all = append(all, run.Run+"="+string(run.Status))
	}
	return strings.Join(all, " ")
}

func (r *rig) want(statuses string, out ...string) {
	r.Helper()
	slices.Sort(r.out)
	if got := r.statuses(); got != statuses || !slices.EqualFunc(r.out, out, strings.Contains) {
		r.Errorf("the runs are %q with %q, want %q with %q", got, r.out, statuses, out)
	}
}

func TestCommands(t *testing.T) {
	for name, c := range map[string]struct {
		script, statuses string
		out              []string
	}{
		"a resume releases":               {`offer a 1; resume - "yes"`, "a=finished", []string{"1:yes"}},
		"a resume waits for its run":      {`resume - "yes"; offer a 1; offer b 2`, "a=finished b=parked", []string{"1:yes"}},
		"a resume waits for its record":   {`add a; resume - "yes"; add a 1; add a 2`, "a=parked", []string{"1:yes"}},
		"a resume waits for one run":      {`resume b "yes"; offer a 1; offer b 2`, "a=parked b=finished", []string{"2:yes"}},
		"a resume is for all open runs":   {`offer a 1; offer b 2; resume - "yes"`, "a=finished b=finished", []string{"1:yes", "2:yes"}},
		"a repeat does not wait":          {`offer a 1; resume - "yes"; resume - "yes"; rest; offer b 2`, "a=finished b=parked", []string{"1:yes"}},
		"a repeat is not for a later run": {`offer a 1; resume - "yes"; an hour; offer b 2; resume - "yes"`, "a=finished b=parked", []string{"1:yes", "taken for its repeat"}},
		"a later run takes its own":       {`offer a 1; resume - "yes"; offer b 2; resume - "yes" 2`, "a=finished b=finished", []string{"1:yes", "2:yes"}},
		"a withdrawn resume is no repeat": {`resume - "yes"; cancel; offer a 1; resume - "yes"`, "a=finished", []string{"1:yes"}},
		"a resume needs its value":        {`offer a 1; resume`, "a=parked", []string{"has no value"}},
		"a loop takes a repeat once":      {`offer a 1; resume - "again"; resume - "again"; resume - "again" 2; resume - "no"`, "a=finished", []string{"1:no"}},
		"an offer is taken once":          {`offer a 1; offer a 2; resume - "yes"; offer a 3`, "a=finished", []string{"1:yes"}},
		"a complete run takes no more":    {`add a 1; complete a; add a 2; resume - "yes"`, "a=finished", []string{"1:yes", "takes no more"}},
		"a cancel ends runs":              {`offer a 1; offer b 2; cancel a; resume - "yes"`, "a=cancelled b=finished", []string{"2:yes"}},
		"a cancel withdraws a resume":     {`resume - "yes"; cancel; offer a 1`, "a=parked", nil},
		"a bad offer fails its run":       {`offer a "x"; offer b 2`, "a=failed b=parked", []string{"record 1 is not a int"}},
		"a bad resume harms nothing":      {`offer a 1; resume - 5`, "a=parked", []string{"is not a string"}},
		"a bad command is set aside":      {`feed a 1; complete b`, "", []string{"no action", "no such run"}},
		"a deadline releases":             {`offer a 1; rest; an hour`, "a=finished", []string{"1:"}},
		"an ended run is forgotten":       {`offer a 1; resume - "yes"; rest; a day`, "", []string{"1:yes"}},
		"a lone resume is set aside":      {`resume - "yes"; a day; offer a 1`, "a=parked", []string{"no run came"}},
	} {
		// The answer is the same whether commands come together or apart, and with a crash after each.
		for pace := range 4 {
			t.Run(fmt.Sprint(name, "/", pace), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					r := newRig(t)
					for command := range strings.SplitSeq(c.script, "; ") {
						if pause, ok := map[string]time.Duration{"rest": 0, "an hour": deadline + time.Second, "a day": retention + time.Second}[command]; ok {
							r.work(pause)
						} else if r.send(command); pace&1 != 0 {
							r.work(0)
						}
						if pace&2 != 0 {
							r.crash()
						}
					}
					r.work(0)
					r.want(c.statuses, c.out...)
				})
			})
		}
	}
}

func TestNothingIsLeftAfterTheRetention(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for i := range 1000 {
			r.send(fmt.Sprintf("offer r%d %d", i, i))
			r.send(fmt.Sprintf(`resume r%d "yes"`, i))
		}
		r.work(0)
		r.crash()
		r.work(retention + time.Second)
		if r.state.Owned()[0].TakeChanges(); len(r.out) != 1000 || r.state.Bytes() > 2000 {
			t.Errorf("%d results, and %d bytes are left", len(r.out), r.state.Bytes())
		}
	})
}

// Users have such state too: if this test fails, mend the code and never the file.
const storedFlow = "testdata/flow1.records"

var writeStored = flag.Bool("stored.write", false, "write "+storedFlow+", if there is none")

func TestStoredStateOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := os.Stat(storedFlow); *writeStored && err != nil {
			r := newRig(t)
			for _, command := range []string{`offer done 1`, `resume done "yes"`, `offer parked 2`, `resume parked "again"`, `resume early "first"`, `add open`, `resume open "kept"`} {
				r.send(command)
			}
			r.work(0)
			r.send(`offer queued 3`)
			r.crash()
			r.must(os.WriteFile(storedFlow, r.changes[0], 0o666))
		}
		records, err := os.ReadFile(storedFlow)
		if err != nil {
			t.Fatal(err)
		}
		r := newRig(t, records)
		r.want("done=finished open=open parked=parked queued=running")
		for _, command := range []string{`offer early 4`, `add open 5`, `resume parked "again"`, `resume parked "no"`} {
			r.send(command)
		}
		r.work(0)
		r.want("done=finished early=finished open=open parked=finished queued=parked", "2:no", "4:first", "5:kept")
	})
}
