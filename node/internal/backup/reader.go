package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirstream/weir/internal/checkpoint"
)

// maxSmallBytes is far more than a small object has, and less than etcd takes.
const maxSmallBytes = 512 << 10

// ErrNotABackup refuses a file by how it begins.
var ErrNotABackup = errors.New("this is not a file from weir backup; if it is one that was compressed or encrypted, undo that first")

// Reader reads a backup once, from start to end.
type Reader struct {
	Catalog
	tar *tar.Reader
	// sums has the lines for the entries that have been read since the last of sums.
	sums []byte
	// awaited has the objects that manifests list, and that have not come yet.
	awaited map[Place]bool
}

// NewReader reads and checks all that comes before the objects.
func NewReader(from io.Reader) (*Reader, error) {
	r := &Reader{tar: tar.NewReader(from)}
	line, err := r.readEntry(versionEntry, 100)
	var version int
	if err != nil && !errors.Is(err, ErrDamaged) {
		return nil, err
	} else if _, err := fmt.Sscanf(string(line), versionLine, &version); err != nil {
		return nil, ErrNotABackup
	} else if version > Version {
		return nil, checkpoint.Newer("the backup", version, Version)
	}
	catalog, err := r.readEntry(catalogEntry, maxCatalogBytes)
	if err != nil {
		return nil, err
	} else if _, err := r.next(catalogSumsEntry); err != nil {
		return nil, err
	} else if err := r.checkSums(); err != nil {
		return nil, err
	} else if err := json.Unmarshal(catalog, &r.Catalog); err != nil {
		return nil, damaged("%s cannot be read: %v", catalogEntry, err)
	}
	r.awaited, err = r.check()
	return r, err
}

// Objects gives take each object, to read to its end. They are right only if it returns nil.
func (r *Reader) Objects(take func(Place, io.Reader) error) error {
	ids, seen := r.View().IDs(), map[Place]bool{}
	for {
		entry, err := r.next("")
		if err != nil {
			return err
		} else if entry.Name == objectSumsEntry {
			return r.finish()
		}
		p, ok := placeOf(entry.Name)
		if !ok || !ids[p.ID] || seen[p] || checkpoint.IsSmall(p.Name) && entry.Size > maxSmallBytes {
			return damaged("%.200q does not belong in it", entry.Name)
		}
		seen[p] = true
		delete(r.awaited, p)
		if err := r.read(entry.Name, func(data io.Reader) error { return take(p, data) }); err != nil {
			return err
		}
	}
}

func (r *Reader) finish() error {
	if err := r.checkSums(); err != nil {
		return err
	}
	for p := range r.awaited {
		return damaged("it lacks %.200q", objectsPrefix+p.Path())
	}
	if _, err := r.tar.Next(); err == nil {
		return damaged("there is more after %s", objectSumsEntry)
	} else if !errors.Is(err, io.EOF) {
		return explain(err)
	}
	return nil
}

// next goes on to the next entry, which must have the name if one is given.
func (r *Reader) next(name string) (*tar.Header, error) {
	entry, err := r.tar.Next()
	if err != nil {
		return nil, explain(err)
	} else if entry.Typeflag != tar.TypeReg || name != "" && entry.Name != name {
		return nil, damaged("%.200q is out of place", entry.Name)
	}
	return entry, nil
}

func explain(err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return damaged("it is cut short")
	case strings.HasPrefix(err.Error(), "archive/tar: "):
		return damaged("%v", err)
	default:
		return err
	}
}

// contents reads the entry in hand.
type contents struct{ tar *tar.Reader }

func (c contents) Read(p []byte) (int, error) {
	n, err := c.tar.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = explain(err)
	}
	return n, err
}

func (r *Reader) read(name string, take func(io.Reader) error) error {
	sum := sha256.New()
	err := take(io.TeeReader(contents{r.tar}, sum))
	r.sums = fmt.Appendf(r.sums, sumLine, sum.Sum(nil), name)
	return err
}

func (r *Reader) readEntry(name string, limit int64) (data []byte, _ error) {
	if _, err := r.next(name); err != nil {
		return nil, err
	}
	err := r.read(name, func(from io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(from, limit))
		return err
	})
	return data, err
}

// checkSums compares the entry in hand with the sums of those before it.
func (r *Reader) checkSums() error {
	rest, err := io.ReadAll(io.LimitReader(contents{r.tar}, int64(len(r.sums))+1))
	if err != nil {
		return err
	}
	for line := range bytes.Lines(r.sums) {
		var ok bool
		if rest, ok = bytes.CutPrefix(rest, line); !ok {
			return damaged("the checksum of %s does not match", bytes.Fields(line)[1])
		}
	}
	if r.sums = nil; len(rest) > 0 {
		return damaged("it has fewer entries than checksums")
	}
	return nil
}
