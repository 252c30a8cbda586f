package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/disk"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition/registry"
)

// dataDir is where a job keeps its pipelines' checkpoints, and a node its own files. docs/formats.md has its layout.
type dataDir string

// lock keeps other processes out. The system lets go of it when the process dies.
func (d dataDir) lock() (*flock.Flock, error) {
	if err := disk.MakePrivateDir(string(d)); err != nil {
		return nil, fmt.Errorf("cannot use %s as the data directory: %w", d, err)
	} else if _, err := d.cluster(); errors.Is(err, checkpoint.ErrNewer) {
		return nil, err
	}
	lock := flock.New(filepath.Join(string(d), "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock the data directory %s: %w", d, err)
	} else if !locked {
		return nil, fmt.Errorf("the data directory %s is in use by another run or node: wait for that to end, or give this one its own --data-dir", d)
	}
	return lock, nil
}

func (d dataDir) pipelines() string { return filepath.Join(string(d), "pipelines") }

var plainName = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)

// of returns a pipeline's directory. A name that a path might misread is hashed.
func (d dataDir) of(name string) string {
	if name = catalog.Fold(name); !plainName.MatchString(name) {
		name = fmt.Sprintf("named-%016x", xxhash.Sum64String(name))
	}
	return filepath.Join(d.pipelines(), name)
}

func (d dataDir) store(name string) store.Dir { return store.Dir(filepath.Join(d.of(name), "objects")) }

func (d dataDir) committer(name string) checkpoint.CommitFile {
	return checkpoint.CommitFile(filepath.Join(d.of(name), "commit"))
}

func (d dataDir) rejectedFile(name string) string { return filepath.Join(d.of(name), "rejected.json") }

func (d dataDir) has(name string) bool {
	_, err := os.Stat(d.of(name))
	return d != "" && err == nil
}

// drop deletes a pipeline's state. The rename comes first, so that a crash cannot leave half of it.
func (d dataDir) drop(name string) error {
	dropped := filepath.Join(d.pipelines(), ".dropped")
	err := os.RemoveAll(dropped)
	if err != nil || !d.has(name) {
		return err
	}
	return errors.Join(os.Rename(d.of(name), dropped), os.RemoveAll(dropped))
}

func (d dataDir) etcd() string         { return filepath.Join(string(d), "etcd") }
func (d dataDir) clusterStore() string { return filepath.Join(string(d), "store") }
func (d dataDir) tables() string       { return filepath.Join(string(d), "tables") }
func (d dataDir) queries() string      { return filepath.Join(string(d), "queries") }

func (d dataDir) clusterFile() string { return filepath.Join(string(d), "cluster") }

// cluster returns the one that the directory's node has been a member of, or the zero Cluster.
func (d dataDir) cluster() (c registry.Cluster, _ error) {
	data, err := os.ReadFile(d.clusterFile())
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	} else if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("cannot read %s: %w", d.clusterFile(), err)
	} else if c.Version > registry.Version {
		return c, checkpoint.Newer("the data directory "+string(d), c.Version, registry.Version)
	}
	return c, nil
}

func (d dataDir) remember(c registry.Cluster) error {
	if known, err := d.cluster(); err != nil || known == c {
		return err
	}
	data, _ := json.Marshal(c) // A number and a string always encode.
	return disk.Replace(d.clusterFile(), data)
}

// home returns the id by which a node knows its own earlier run, and makes one if there is none.
func (d dataDir) home() (string, error) {
	path := filepath.Join(string(d), "home")
	id, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(checkpoint.NewID())
		err = disk.Replace(path, id)
	}
	return string(id), err
}
