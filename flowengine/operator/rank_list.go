package operator

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/state"
)

// entrant is a row with the bytes by which it is ordered. Each is stored after its size.
type entrant struct {
	order, row []byte
	// was is its place in its list before that was sorted, and number its rank after.
	was    int
	number int64
}

func (e entrant) append(dst []byte) []byte {
	return rowcodec.AppendSized(rowcodec.AppendSized(dst, e.order), e.row)
}

func cutEntrant(list []byte) (e entrant, rest []byte) {
	e.order, rest = rowcodec.CutSized(list)
	e.row, rest = rowcodec.CutSized(rest)
	return e, rest
}

func (e entrant) compare(other entrant) int {
	if c := bytes.Compare(e.order, other.order); c != 0 {
		return c
	}
	return cmp.Or(bytes.Compare(e.row, other.row), cmp.Compare(e.was, other.was))
}

// shortlist keeps the best entrants of a key in its entry's tail. It gathers twice as many
// before it drops any. With no limit it keeps all, and has no fixed part, so that a checkpoint
// has only the new ones.
type shortlist struct {
	by       RankFunc
	limit    int64
	entrants []entrant
	scratch  []byte
}

// The fixed part of a list with a limit.
const (
	// listed counts the entrants, and trimmed those that there were after the last trim.
	listed word = 8 * iota
	trimmed
	// lastPlace is one more than the offset of an entrant that no worse one can rank with, or 0.
	lastPlace
	// announced counts the first places that have not changed since they were emitted.
	announced
	listWidth = int(announced) + 8
)

func (r Ranking) shortlist() *shortlist { return &shortlist{by: r.Func, limit: r.Limit} }

func (s *shortlist) shape() state.Shape {
	if s.limit == 0 {
		return state.Shape{Tail: true}
	}
	return state.Shape{Width: listWidth, Tail: true}
}

// offer adds an encoded entrant, unless it is known to be past the limit.
func (s *shortlist) offer(t *state.Table, e state.Entry, encoded []byte) (taken bool) {
	fixed := t.Value(e)
	if s.limit > 0 && lastPlace.get(fixed) > 0 {
		order, _ := rowcodec.CutSized(encoded)
		if last, _ := rowcodec.CutSized(t.Tail(e)[lastPlace.get(fixed)-1:]); bytes.Compare(order, last) > 0 {
			return false
		}
	}
	t.Touch(e)
	if t.AppendTail(e, encoded); s.limit > 0 {
		if listed.add(fixed, 1); listed.get(fixed)/2 >= max(s.limit, trimmed.get(fixed)) {
			s.trim(t, e)
		}
	}
	return true
}

// sorted returns the entrants of a list that are within the limit, in order and numbered.
func (s *shortlist) sorted(list []byte) []entrant {
	all := s.entrants[:0]
	for len(list) > 0 {
		var e entrant
		e, list = cutEntrant(list)
		e.was = len(all)
		all = append(all, e)
	}
	s.entrants = all
	slices.SortFunc(all, entrant.compare)
	for i := range all {
		switch all[i].number = int64(i) + 1; {
		case i == 0 || s.by == RowNumber:
		case bytes.Equal(all[i].order, all[i-1].order):
			all[i].number = all[i-1].number
		case s.by == DenseRank:
			all[i].number = all[i-1].number + 1
		}
		if s.limit > 0 && all[i].number > s.limit {
			return all[:i]
		}
	}
	return all
}

// trim sorts a list that has been touched, and drops what is past the limit.
func (s *shortlist) trim(t *state.Table, e state.Entry) {
	fixed, kept, last := t.Value(e), s.sorted(t.Tail(e)), 0
	s.scratch = s.scratch[:0]
	for i, one := range kept {
		if last, s.scratch = len(s.scratch), one.append(s.scratch); one.was != i {
			announced.set(fixed, min(announced.get(fixed), int64(i)))
		}
	}
	next := int64(len(kept)) + 1
	if s.by == DenseRank {
		next = kept[len(kept)-1].number + 1
	}
	if next > s.limit {
		lastPlace.set(fixed, int64(last)+1)
	}
	listed.set(fixed, int64(len(kept)))
	trimmed.set(fixed, int64(len(kept)))
	t.SetTail(e, s.scratch)
}
