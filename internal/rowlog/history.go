package rowlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"time"
)

// window is how many of a producer's latest sequence numbers a partition can tell apart.
const window = 1024

var (
	// ErrTooOld refuses a write of which it is no longer known whether it was stored.
	ErrTooOld    = fmt.Errorf("it is more than %d behind the producer's latest, so whether it was stored is no longer known", window)
	errMalformed = errors.New("a log's record is malformed")

	windowMask = new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), window+1), big.NewInt(1))
)

// history is which of a producer's writes a partition has. A partition sees only some
// of them, so it cannot refuse a gap. It remembers the gap instead, and a write that
// comes out of order is stored rather than taken for a repeat.
type history struct {
	latest uint64
	// seen has bit n set if the partition has the write latest-n.
	seen big.Int
	when time.Time
}

// has reports whether the partition has a write. A nil history has none.
func (h *history) has(sequence uint64) (bool, error) {
	switch {
	case h == nil || sequence > h.latest:
		return false, nil
	case h.latest-sequence > window:
		return false, ErrTooOld
	default:
		return h.seen.Bit(int(h.latest-sequence)) == 1, nil
	}
}

func (h *history) add(sequence uint64, now time.Time) {
	if sequence > h.latest {
		h.seen.And(h.seen.Lsh(&h.seen, uint(min(sequence-h.latest, window+1))), windowMask)
		h.latest = sequence
	}
	h.seen.SetBit(&h.seen, int(h.latest-sequence), 1)
	h.when = now
}

func (h *history) encode() []byte {
	return append(binary.AppendVarint(binary.AppendUvarint(nil, h.latest), h.when.Unix()), h.seen.Bytes()...)
}

func decodeHistory(value []byte) (*history, error) {
	latest, n := binary.Uvarint(value)
	seconds, m := binary.Varint(value[max(n, 0):])
	if n <= 0 || m <= 0 {
		return nil, errMalformed
	}
	h := &history{latest: latest, when: time.Unix(seconds, 0)}
	h.seen.SetBytes(value[n+m:])
	return h, nil
}
