package operator

import (
	"bytes"
	"slices"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/flowengine/state"
)

// sighting is a run that matches a question. Entry keys sort as their names do.
type sighting struct {
	key    []byte
	table  *state.Table
	entry  state.Entry
	status runs.Status
}

// answer returns this thread's runs that match a question.
func (o *flowOperator) answer(q runs.Question) (answer runs.Answer) {
	after, _ := entryKey(q.After)
	var page []sighting
	trim := func() {
		slices.SortFunc(page, func(a, b sighting) int { return bytes.Compare(a.key, b.key) })
		page = page[:min(len(page), q.Limit)]
	}
	o.search(q.Name, func(s *shard, t *state.Table, e state.Entry) {
		seen := sighting{t.Key(e), t, e, statuses[t.Value(e)[statusAt]]}
		if _, _, queued := s.find(queueSpace, seen.key); queued {
			seen.status = runs.Running
		}
		if q.Status != "" && seen.status != q.Status {
			return
		}
		if answer.Total++; bytes.Compare(seen.key, after) > 0 {
			if page = append(page, seen); len(page) > 2*q.Limit {
				trim()
			}
		}
	})
	trim()
	for _, seen := range page {
		r := readRun(seen.table, seen.entry)
		run := r.describe(nameOf(seen.key))
		if run.Status = seen.status; q.Run != "" {
			run.Results = string(r.results)
		}
		answer.Runs = append(answer.Runs, run)
	}
	return answer
}

// search visits one run, those of one key, or all.
func (o *flowOperator) search(name runs.Name, visit func(*shard, *state.Table, state.Entry)) {
	key, route := entryKey(name)
	if name.Key == "" {
		for _, s := range o.shards {
			for t, e := range s.entries(runSpace) {
				visit(s, t, e)
			}
		}
	} else if s := o.shardAt(name.Key); s != nil && name.Run == "" {
		for t, e := range s.entries(runSpace) {
			if bytes.HasPrefix(t.Key(e), key[:route]) {
				visit(s, t, e)
			}
		}
	} else if s != nil {
		if t, e, found := s.find(runSpace, key); found {
			visit(s, t, e)
		}
	}
}
