package rowlog

import "testing"

func TestRecentStartsAtTheLastSegmentWithEnoughRowsAfterIt(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		r.add("p", 1, "a", "b")
		r.expire(0)
		r.add("p", 2, "c", "d", "e")
		r.expire(0)
		r.add("p", 3, "f")
		for rows, want := range map[uint64]uint64{1: 5, 2: 2, 4: 2, 5: 0, 99: 0} {
			starts, ends, err := NewReader(r.log).Recent(rows)
			must(r.t, err)
			if starts[0].Rows() != want || ends[0].Rows() != 6 {
				r.t.Errorf("for %d rows, got %d to %d, want %d to 6", rows, starts[0].Rows(), ends[0].Rows(), want)
			}
		}
	})
}
