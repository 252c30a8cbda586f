package kafka

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/weirstream/weir/internal/checkpoint"
)

// These bytes are in users' checkpoints, and must open in every later version.
const (
	storedPosition = "\x01" + "0123456789abcdef" + "\x00\x00\x00\x00\x00\x00\x01\x02"
	storedFields   = `{"version":1,"id":"weir-p-i-0","epoch":7,"topic":"MDEyMzQ1Njc4OWFiY2RlZg==","ends":[3,0]}`
	storedReceipt  = "\x00\x02{}" + "\x01\x01a" + "\x02k\x01b" + storedFields + "\x00\x00\x00\x59"
)

func TestAStoredPositionOpens(t *testing.T) {
	want := position{[16]byte([]byte("0123456789abcdef")), 258}
	if got, err := decodePosition([]byte(storedPosition)); got != want || err != nil || string(want.encode()) != storedPosition {
		t.Errorf("got %v, %v", got, err)
	}
	if partition, err := partitionOf("topic a.b, partition 12"); partition != 12 || err != nil || splitName("a.b", 12) != "topic a.b, partition 12" {
		t.Errorf("got %d, %v", partition, err)
	}
	if _, err := decodePosition([]byte("\x02" + storedPosition[1:])); !errors.Is(err, checkpoint.ErrDamaged) {
		t.Errorf("a later version gives %v", err)
	}
}

func TestAStoredReceiptOpens(t *testing.T) {
	r, err := decodeReceipt([]byte(storedReceipt))
	if err != nil || r.ID != "weir-p-i-0" || r.Epoch != 7 || string(r.header().Value) != "weir-p-i-0/7" {
		t.Fatalf("got %+v, %v", r, err)
	}
	var got [][]byte
	var again []byte
	for rest := r.records; len(rest) > 0; {
		var key, value []byte
		key, value, rest = cutRecord(rest)
		got, again = append(got, key, value), appendRecord(again, key, value)
	}
	if want := [][]byte{nil, []byte("{}"), {}, []byte("a"), []byte("k"), []byte("b")}; !reflect.DeepEqual(got, want) {
		t.Errorf("the keys and values are %q", got)
	}
	r.records = again
	if encoded, err := r.encode(); string(encoded) != storedReceipt || err != nil {
		t.Errorf("it is written as %q, %v", encoded, err)
	}
}

func FuzzReceipt(f *testing.F) {
	f.Add([]byte(storedReceipt))
	f.Add([]byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := decodeReceipt(data); err == nil && !bytes.HasPrefix(data, r.records) || err != nil && !errors.Is(err, checkpoint.ErrDamaged) {
			t.Errorf("got %+v, %v", r, err)
		}
	})
}
