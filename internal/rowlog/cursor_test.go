package rowlog

import (
	"errors"
	"testing"

	"github.com/weirstream/weir/internal/checkpoint"
)

func TestACursorGivesWholeLinesFromAnyOffset(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		r.add("p", 1, "a", "bb", "ccc")
		r.add("p", 2, "d")
		reader := NewReader(r.log)
		reader.Update(r.last())
		for _, c := range []struct {
			offset uint64
			limit  int
			want   string
		}{{0, 0, "a\n"}, {0, 4, "a\n"}, {0, 5, "a\nbb\n"}, {2, 1, "ccc\n"}, {1, 99, "bb\nccc\nd\n"}, {3, 99, "d\n"}, {4, 99, ""}, {9, 99, ""}} {
			if got, err := reader.Cursor(0, c.offset).Read(nil, c.limit, func() {}); err != nil || string(got) != c.want {
				r.t.Errorf("%+v: got %q and %v", c, got, err)
			}
		}
	})
}

func TestOnlyOpenCursorsWithNewRowsAreWoken(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		reader, woken := NewReader(r.log), ""
		cursors := map[string]*Cursor{"open": reader.Cursor(0, 0), "closed": reader.Cursor(0, 0), "elsewhere": reader.Cursor(1, 0)}
		for name, cursor := range cursors {
			_, err := cursor.Read(nil, 1, func() { woken += name })
			must(r.t, err)
		}
		cursors["closed"].Close()
		old := r.last()
		for sequence := range uint64(2) {
			r.add("p", sequence, "a")
			reader.Update(r.last())
		}
		if reader.Update(old); woken != "open" || cursors["open"].Remaining() != 4 {
			r.t.Errorf("woke %q, with %d bytes to read", woken, cursors["open"].Remaining())
		}
	})
}

func TestAMissingObjectIsDamageUnlessALaterCommitReplacedIt(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		r.add("p", 1, "a")
		old := r.last()
		read := func() ([]byte, error) {
			reader := NewReader(r.log)
			reader.Update(old)
			return reader.Cursor(0, 0).Read(nil, 99, nil)
		}
		r.expire(0)
		if got, err := read(); string(got) != "a\n" {
			r.t.Errorf("after sealing, got %q and %v", got, err)
		}
		must(r.t, r.Delete(r.last().Segment(0)))
		if _, err := read(); !errors.Is(err, checkpoint.ErrDamaged) {
			r.t.Errorf("with no segment, got %v", err)
		}
	})
}
