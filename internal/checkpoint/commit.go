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
// The zero Commit is that of a pipeline that has never run.
type Commit struct {
	// Incarnation is new each time that a pipeline is created.
	Incarnation string `json:"incarnation"`
	// Attempt counts the times that the pipeline has been started.
	Attempt uint64 `json:"attempt"`
	// Epoch is the last epoch that changed anything.
	Epoch uint64 `json:"epoch"`
	// Sequence counts the commits, which compaction and starting also make.
	Sequence   uint64 `json:"sequence"`
	Partitions int    `json:"partitions"`
	// Manifest lists the objects whose records, in this order, are the state.
	Manifest []Object `json:"manifest"`
}

// Committer keeps a pipeline's last commit.
type Committer interface {
	// Last returns the last commit, or the zero Commit.
	Last() (Commit, error)
	// Commit stores next if the last commit is the one before it in sequence, and
	// otherwise returns ErrFenced. After any other error, it may have been stored.
	Commit(next Commit) error
}

// ErrFenced means that someone else has committed since, and now runs the pipeline.
var ErrFenced = errors.New("another run has taken over this pipeline")

// CommitFile is a Committer in a local file, for a process that has locked its directory.
type CommitFile string

const commitHeader = "weir commit %d %08x\n"

// Last implements Committer.
func (f CommitFile) Last() (Commit, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return Commit{}, nil
	} else if err != nil {
		return Commit{}, err
	}
	var version, sum uint32
	_, err = fmt.Fscanf(bytes.NewReader(data), commitHeader, &version, &sum)
	if err == nil && version > Version {
		return Commit{}, fmt.Errorf("%s is in format version %d, and this Weir reads up to version %d: use a newer Weir", f, version, Version)
	}
	var c Commit
	_, body, _ := bytes.Cut(data, []byte("\n"))
	if err != nil || crc32.ChecksumIEEE(body) != sum || json.Unmarshal(body, &c) != nil {
		return Commit{}, fmt.Errorf("%w: the checksum of %s does not match", ErrDamaged, f)
	}
	return c, nil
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
	body, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := disk.MakeDir(filepath.Dir(string(f))); err != nil {
		return err
	}
	header := fmt.Appendf(nil, commitHeader, Version, crc32.ChecksumIEEE(body))
	return disk.Replace(string(f), append(header, body...))
}
