// Package backup owns the file that weir backup writes: a tar of a version, a catalog and
// objects, with checksums. What goes into one, and what is made of one, is package leader's.
// docs/formats.md specifies it.
package backup

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition/registry"
)

// Version is that of the file.
const Version = 1

// The entries, in order. Each of sums is as sha256sum would write it, for those since the last.
const (
	versionEntry     = "version"
	catalogEntry     = "catalog.json"
	catalogSumsEntry = "catalog.sha256"
	objectsPrefix    = "objects/"
	objectSumsEntry  = "objects.sha256"

	versionLine = "weir backup %d\n"
	sumLine     = "%x  %s\n"
	// maxCatalogBytes is several times that of the largest catalog's SQL.
	maxCatalogBytes = 1 << 30
)

// ErrDamaged marks a file that is not one which a backup has finished.
var ErrDamaged = errors.New("the backup is damaged")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// Catalog is all that a backup has of etcd, but for small objects.
type Catalog struct {
	Cluster     registry.Cluster `json:"cluster"`
	Taken       time.Time        `json:"taken"`
	Rebalancing registry.Mode    `json:"rebalancing,omitempty"`
	// Definitions are in order.
	Definitions []registry.Definition `json:"definitions"`
	// Layouts and Commits are by id. A layout says nothing of nodes.
	Layouts map[string]registry.Layout `json:"layouts"`
	Commits map[string]string          `json:"commits"`
}

// Commit returns an id's. One that has never committed has the zero Commit.
func (c Catalog) Commit(id string) (checkpoint.Commit, error) {
	data, ok := c.Commits[id]
	if !ok {
		return checkpoint.Commit{}, nil
	}
	return checkpoint.DecodeCommit([]byte(data), "the commit of "+id)
}

// View returns one that has just the definitions.
func (c Catalog) View() *registry.View {
	v := &registry.View{Definitions: map[string]registry.Definition{}}
	for _, d := range c.Definitions {
		v.Definitions[strings.ToLower(d.Name)] = d
	}
	return v
}

// plain matches ids and the names of objects, which become paths.
var plain = regexp.MustCompile(`^[0-9a-z_-]{1,200}$`)

// check returns the objects that the commits list.
func (c Catalog) check() (listed map[Place]bool, _ error) {
	if c.Cluster.Version > registry.Version {
		return nil, checkpoint.Newer("the backup's catalog", c.Cluster.Version, registry.Version)
	}
	listed = map[Place]bool{}
	for id := range c.View().IDs() {
		commit, err := c.Commit(id)
		if errors.Is(err, checkpoint.ErrNewer) {
			return nil, err
		} else if err != nil || !plain.MatchString(id) || commit.Segments.Len() > 0 && commit.Incarnation != id {
			return nil, damaged("the commit of %.200q is wrong", id)
		}
		for _, object := range commit.Manifest {
			listed[Place{ID: id, Name: object.Name}] = true
		}
	}
	return listed, nil
}

// Place is where an object is in a cluster's store.
type Place struct {
	ID   string
	Bulk bool
	Name string
}

// Dirs returns the names of the trees that lead to it.
func (p Place) Dirs() []string {
	if p.Bulk {
		return []string{p.ID, tablelog.BulkDir}
	}
	return []string{p.ID}
}

// Path returns them and its name, with slashes between.
func (p Place) Path() string { return path.Join(append(p.Dirs(), p.Name)...) }

func placeOf(entry string) (p Place, ok bool) {
	parts := strings.Split(strings.TrimPrefix(entry, objectsPrefix), "/")
	p = Place{ID: parts[0], Bulk: len(parts) > 2, Name: parts[len(parts)-1]}
	return p, objectsPrefix+p.Path() == entry && !slices.ContainsFunc(parts, func(part string) bool { return !plain.MatchString(part) })
}
