package kafka

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/weirstream/weir/internal/checkpoint"
)

// position is that of the next record to read in a partition. It is a stored format:
// positionVersion, the topic's id, and the offset in eight big-endian bytes.
type position struct {
	topic  [16]byte
	offset int64
}

const (
	positionVersion = 1
	positionBytes   = 1 + 16 + 8
)

func (p position) encode() []byte {
	return binary.BigEndian.AppendUint64(append([]byte{positionVersion}, p.topic[:]...), uint64(p.offset))
}

func decodePosition(data []byte) (position, error) {
	if len(data) != positionBytes || data[0] != positionVersion {
		return position{}, fmt.Errorf("%w, or a later Weir wrote it: a Kafka position is %x", checkpoint.ErrDamaged, data)
	}
	return position{[16]byte(data[1:]), int64(binary.BigEndian.Uint64(data[17:]))}, nil
}

// splitName is stored with a position.
func splitName(topic string, partition int32) string {
	return fmt.Sprintf("topic %s, partition %d", topic, partition)
}

func partitionOf(name string) (int32, error) {
	partition, err := strconv.ParseInt(name[strings.LastIndexByte(name, ' ')+1:], 10, 32)
	return int32(partition), err
}
