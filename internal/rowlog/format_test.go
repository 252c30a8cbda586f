package rowlog

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/checkpoint/checkpointtest"
)

func TestAHistoryKnowsExactlyTheWritesInItsWindow(t *testing.T) {
	for seed := range uint64(10) {
		random, h, stored := rand.New(rand.NewPCG(seed, 0)), &history{}, map[uint64]bool{}
		latest := uint64(2 * window)
		h.add(latest, time.Unix(1, 0))
		stored[latest] = true
		for range 1000 {
			steps := []int64{1, 2, -1, -2, -window, -window - 1, window, window + 1, 1 << 40, -random.Int64N(window)}
			sequence := latest + uint64(steps[random.IntN(len(steps))])
			has, err := h.has(sequence)
			if tooOld := sequence+window < latest; errors.Is(err, ErrTooOld) != tooOld || !tooOld && has != stored[sequence] {
				t.Fatalf("seed %d: at %d, has(%d) = %t, %v", seed, latest, sequence, has, err)
			} else if !tooOld {
				h.add(sequence, time.Unix(1, 0))
				stored[sequence], latest = true, max(latest, sequence)
			}
			if h, err = decodeHistory(h.encode()); err != nil || len(h.encode()) > 150 {
				t.Fatalf("seed %d: the history is %+v, with the error %v", seed, h, err)
			}
		}
	}
}

func FuzzHistory(f *testing.F) {
	f.Add([]byte{5, 2, 0b101}, uint64(3))
	f.Add([]byte{0x80}, uint64(0))
	f.Fuzz(func(t *testing.T, value []byte, sequence uint64) {
		h, err := decodeHistory(value)
		if err == nil {
			_, err = h.has(sequence)
		}
		if err != nil {
			return
		}
		h.add(sequence, h.when)
		again, err := decodeHistory(h.encode())
		must(t, err)
		if has, _ := again.has(sequence); !has || !again.when.Equal(h.when) {
			t.Errorf("%+v comes back as %+v", h, again)
		}
	})
}

// The checksums are right here, so only the reader stands between the records and a cursor.
func FuzzRuns(f *testing.F) {
	f.Add(run{2, []byte("c\n")}.appendTo(run{0, []byte("a\nb\n")}.appendTo(nil)), uint8(1))
	f.Add(run{5, []byte("c\n")}.appendTo(run{0, []byte("a\n")}.appendTo(nil)), uint8(2))
	f.Add(run{0, []byte("a")}.appendTo(nil), uint8(0))
	f.Fuzz(func(t *testing.T, records []byte, offset uint8) {
		m := &checkpointtest.Memory{}
		object, err := checkpoint.NewWriter(m, "i", 1).Write([]checkpoint.Section{{Address: rowsAt(0), Records: records}})
		must(t, err)
		must(t, m.Commit(checkpoint.Commit{Sequence: 1, Manifest: []checkpoint.Object{object}, Ends: []checkpoint.End{{256, 1000}}}))
		reader := NewReader(Log{Store: m, Partitions: 1, Last: m.Last})
		_, _, err = reader.Extent()
		must(t, err)
		var got []byte
		cursor := reader.Cursor(0, uint64(offset))
		for err == nil && cursor.Offset() < 256 {
			got, err = cursor.Read(got, 3, nil)
		}
		if err != nil && !errors.Is(err, checkpoint.ErrDamaged) && !errors.Is(err, ErrExpired) || uint64(bytes.Count(got, []byte("\n"))) != cursor.Offset()-uint64(offset) {
			t.Errorf("read %q up to offset %d, and then %v", got, cursor.Offset(), err)
		}
	})
}

func FuzzCut(f *testing.F) {
	f.Add([]byte("a\nbbbb\nc\nd\n"), uint8(4))
	f.Add([]byte("a\nno newline"), uint8(4))
	f.Fuzz(func(t *testing.T, lines []byte, limit uint8) {
		rest := lines
		for piece := range Cut(lines, int(limit)) {
			var ok bool
			rest, ok = bytes.CutPrefix(rest, piece)
			if !ok || len(piece) == 0 || len(rest) > 0 && piece[len(piece)-1] != '\n' ||
				len(piece) > int(limit) && bytes.Contains(piece[:len(piece)-1], []byte("\n")) {
				t.Fatalf("got the piece %q", piece)
			}
		}
		if len(rest) > 0 {
			t.Errorf("%q was left", rest)
		}
	})
}
