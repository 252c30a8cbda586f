package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weirstream/weir/internal/disk"
)

// Commit is the one small record that says what a pipeline has made durable.
// A pipeline that has never run has one whose Sequence is 0.
type Commit struct {
	// Incarnation is new each time that a pipeline is created.
	Incarnation string `json:"incarnation"`
	// Attempt counts the times that the pipeline has been started.
	Attempt uint64 `json:"attempt"`
	// Handovers counts the attempts that went on from one which had ended in good order,
	// and Handed says that the next will.
	Handovers uint64 `json:"handovers,omitempty"`
	Handed    bool   `json:"handed,omitempty"`
	// Epoch is the last epoch that changed anything.
	Epoch uint64 `json:"epoch"`
	// Sequence counts the commits, which compaction and starting also make.
	Sequence   uint64 `json:"sequence"`
	Partitions int    `json:"partitions"`
	// Manifest lists the objects whose records, in this order, are the state.
	Manifest []Object `json:"manifest"`

	// Only tables have the rest. Ends has an entry for each partition of a grpc table, and Floor
	// is the epoch of a stored table's base.
	Ends     []End    `json:"ends,omitempty"`
	Floor    uint64   `json:"floor,omitempty"`
	Segments Segments `json:"segments,omitempty"`
}

// Restarts returns how often the pipeline has had to go back to a checkpoint.
func (c Commit) Restarts() uint64 { return max(c.Attempt, 1) - 1 - c.Handovers }

// Next returns the commit with which the next attempt begins.
func (c Commit) Next() Commit {
	if c.Attempt++; c.Handed {
		c.Handovers, c.Handed = c.Handovers+1, false
	}
	return c
}

// End is the number of rows, and of their bytes, that a log's partition has ever had.
type End [2]uint64

// Rows returns the number of rows, which is the offset of the next.
func (e End) Rows() uint64 { return e[0] }

// Bytes returns their size.
func (e End) Bytes() uint64 { return e[1] }

const commitHeader = "weir commit %d %08x\n"

// Encode returns the commit as it is stored.
func (c Commit) Encode() []byte {
	body, _ := json.Marshal(c) // Numbers and strings always encode.
	return append(fmt.Appendf(nil, commitHeader, Version, crc32.ChecksumIEEE(body)), body...)
}

// DecodeCommit undoes Encode. where is what errors call the data.
func DecodeCommit(data []byte, where string) (Commit, error) {
	var version, sum uint32
	_, err := fmt.Fscanf(bytes.NewReader(data), commitHeader, &version, &sum)
	if err == nil && version > Version {
		return Commit{}, Newer(where, int(version), Version)
	}
	var c Commit
	_, body, _ := bytes.Cut(data, []byte("\n"))
	if err != nil || crc32.ChecksumIEEE(body) != sum || json.Unmarshal(body, &c) != nil {
		return Commit{}, fmt.Errorf("%w: the checksum of %s does not match", ErrDamaged, where)
	}
	return c, nil
}

// Committer keeps a pipeline's last commit.
type Committer interface {
	// Last returns the last commit. Before the first, it may name the incarnation.
	Last() (Commit, error)
	// Commit stores next if the last commit is the one before it in sequence, and
	// otherwise returns ErrFenced. After any other error, it may have been stored.
	Commit(next Commit) error
}

// ErrFenced means that someone else has committed since, and now runs the pipeline.
var ErrFenced = errors.New("another run has taken over this pipeline")

// CommitFile is a Committer in a local file, for a process that has locked its directory.
type CommitFile string

// Last implements Committer.
func (f CommitFile) Last() (Commit, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return Commit{}, nil
	} else if err != nil {
		return Commit{}, err
	}
	return DecodeCommit(data, string(f))
}

// Commit implements Committer.
func (f CommitFile) Commit(next Commit) error {
	last, err := f.Last()
	if err != nil {
		return err
	}
	if last.Sequence+1 != next.Sequence {
		return ErrFenced
	}
	if err := disk.MakePrivateDir(filepath.Dir(string(f))); err != nil {
		return err
	}
	return disk.Replace(string(f), next.Encode())
}
