package kafka

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"

	"github.com/weirstream/weir/internal/checkpoint"
)

const receiptVersion = 1

// receipt is one worker's output for an epoch. It is a stored format: the records, then the
// exported fields in JSON, and the size of those in four big-endian bytes. A record is its
// key's size plus one, or 0 for none, the key, its value's size, and the value. Sizes are uvarints.
// An empty value is a tombstone.
type receipt struct {
	Version int `json:"version"`
	// ID is the transactional id, and the group of the marker.
	ID    string `json:"id"`
	Epoch uint64 `json:"epoch"`
	// Ends has the end of each partition of the topic with this id, from before any record was sent.
	Topic []byte  `json:"topic"`
	Ends  []int64 `json:"ends"`

	records []byte
}

const sumPrefix = "crc32="

// sum goes with the marker. It tells an epoch from one of the same number that a copy of the checkpoint has made.
func (r receipt) sum() string { return fmt.Sprintf("%s%08x", sumPrefix, crc32.ChecksumIEEE(r.records)) }

func appendRecord(records, key, value []byte) []byte {
	if key == nil {
		records = append(records, 0)
	} else {
		records = append(binary.AppendUvarint(records, uint64(len(key))+1), key...)
	}
	return append(binary.AppendUvarint(records, uint64(len(value))), value...)
}

// cutRecord returns the first of some records, which have passed their checksum, and the rest.
func cutRecord(records []byte) (key, value, rest []byte) {
	size, n := binary.Uvarint(records)
	if records = records[n:]; size > 0 {
		key, records = records[:size-1], records[size-1:]
	}
	if size, n = binary.Uvarint(records); size > 0 {
		value = records[n:][:size]
	}
	return key, value, records[n:][size:]
}

func (r receipt) encode() ([]byte, error) {
	r.Version = receiptVersion
	fields, err := json.Marshal(r)
	return binary.BigEndian.AppendUint32(append(r.records, fields...), uint32(len(fields))), err
}

func decodeReceipt(data []byte) (r receipt, err error) {
	if end := len(data) - 4; end >= 0 {
		if start := end - int(binary.BigEndian.Uint32(data[end:])); start > 0 {
			r.records, err = data[:start], json.Unmarshal(data[start:end], &r)
		}
	}
	if err != nil || r.Version != receiptVersion || len(r.Topic) != 16 {
		return r, fmt.Errorf("%w, or a later Weir wrote it: output for Kafka cannot be read", checkpoint.ErrDamaged)
	}
	return r, nil
}
