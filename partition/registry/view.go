package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"github.com/weirstream/weir/partition"
)

// Cluster is what the first node to start records.
type Cluster struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
}

func (c Cluster) check() error {
	if c.Version > Version {
		return fmt.Errorf("the cluster's keys in etcd are in format version %d, and this Weir reads up to version %d: use a newer Weir", c.Version, Version)
	}
	return nil
}

// Definition is a table or a streaming table.
type Definition struct {
	Name string `json:"name"`
	// ID is new each time that the name is created. Order sorts definitions after those that they need.
	ID        string `json:"id"`
	Order     int64  `json:"order"`
	SQL       string `json:"sql"`
	Streaming bool   `json:"streaming,omitempty"`
	// Log is set if it has the 'grpc' connector.
	Log      *Log  `json:"log,omitempty"`
	Revision int64 `json:"-"`
}

// Log is what it takes to route and keep a grpc table's rows, without reading its SQL.
type Log struct {
	// ID is the log's own: a streaming table's commits apart from its pipeline.
	ID            string         `json:"id"`
	Columns       []Column       `json:"columns"`
	TimestampUnit time.Duration  `json:"timestamp_unit,omitempty"`
	Key           []int          `json:"key,omitempty"`
	Scheme        partition.Kind `json:"scheme"`
	// Keys is as in partition.Scheme.
	Keys      [][][]byte    `json:"keys"`
	Retention time.Duration `json:"retention"`
}

// Column is one of a log's.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	NotNull bool   `json:"not_null,omitempty"`
}

// Map says which node owns each partition of a pipeline or a log.
type Map struct {
	Nodes []string `json:"nodes"`
	// Owners has indexes into Nodes.
	Owners []int `json:"owners"`
}

// NewMap returns the map of partitions' owners, which must be among nodes.
func NewMap(nodes, owners []string) Map {
	m, index := Map{Nodes: nodes, Owners: make([]int, len(owners))}, map[string]int{}
	for i, node := range nodes {
		index[node] = i
	}
	for id, owner := range owners {
		m.Owners[id] = index[owner]
	}
	return m
}

// Names returns the owner of each of count partitions, or "" where there is none.
func (m Map) Names(count int) []string {
	names := make([]string, count)
	for id := range min(count, len(m.Owners)) {
		names[id] = m.Nodes[m.Owners[id]]
	}
	return names
}

// State is where a node is in its life.
type State string

// The states. Only a node that is up is given work.
const (
	Joining  State = "joining"
	Up       State = "up"
	Draining State = "draining"
)

// Node is a member of the cluster, for as long as its lease lasts.
type Node struct {
	Name string `json:"name"`
	// Home is the id of its data directory, and Boot that of this run of its process.
	Home    string `json:"home"`
	Boot    string `json:"boot"`
	Address string `json:"address"`
	Gossip  string `json:"gossip,omitempty"`
	State   State  `json:"state"`
	// Since is the revision at which it took its lease.
	Since int64 `json:"-"`
}

// View is the cluster as of a revision. It never changes.
type View struct {
	// Revision is the latest of which the view knows all, and Changed one at or after its last change.
	Revision, Changed int64
	Cluster           Cluster
	// Catalog is the revision of the last change to Definitions, which are by name in lower case.
	Catalog     int64
	Definitions map[string]Definition
	// Maps are by the id of their pipeline or log.
	Maps  map[string]Map
	Nodes map[string]Node
	// Leader is a node's name, or "". Its Term is greater than every earlier leader's.
	Leader string
	Term   int64

	// revisions has each key's last.
	revisions map[string]int64
}

func emptyView() *View {
	return &View{Definitions: map[string]Definition{}, Maps: map[string]Map{}, Nodes: map[string]Node{}, revisions: map[string]int64{}}
}

func (v *View) clone() *View {
	c := *v
	c.Definitions, c.Maps, c.Nodes, c.revisions = maps.Clone(v.Definitions), maps.Clone(v.Maps), maps.Clone(v.Nodes), maps.Clone(v.revisions)
	return &c
}

// Find returns the definition with a name.
func (v *View) Find(name string) (Definition, bool) {
	d, ok := v.Definitions[strings.ToLower(name)]
	return d, ok
}

// InOrder returns the definitions, each after those that it needs.
func (v *View) InOrder() []Definition {
	return slices.SortedFunc(maps.Values(v.Definitions), func(a, b Definition) int { return cmp.Compare(a.Order, b.Order) })
}

// IDs returns those of all pipelines and logs.
func (v *View) IDs() map[string]bool {
	ids := map[string]bool{}
	for _, d := range v.Definitions {
		if ids[d.ID] = true; d.Log != nil {
			ids[d.Log.ID] = true
		}
	}
	return ids
}

// Up returns the nodes that may be given work, by name.
func (v *View) Up() (up []Node) {
	for _, name := range slices.Sorted(maps.Keys(v.Nodes)) {
		if n := v.Nodes[name]; n.State == Up {
			up = append(up, n)
		}
	}
	return up
}

// Has reports whether a node is still there, under the same lease.
func (v *View) Has(n Node) bool { return v.Nodes[n.Name].Since == n.Since && n.Since != 0 }

// put takes in a key. It passes over those that a later version may have added.
func (v *View) put(kv *mvccpb.KeyValue) (err error) {
	key := string(kv.Key)
	v.revisions[key] = kv.ModRevision
	if name, ok := strings.CutPrefix(key, tablePrefix); ok {
		d := Definition{Revision: kv.ModRevision}
		err = json.Unmarshal(kv.Value, &d)
		v.Definitions[name] = d
	} else if id, ok := strings.CutPrefix(key, mapPrefix); ok {
		var m Map
		err = json.Unmarshal(kv.Value, &m)
		v.Maps[id] = m
	} else if name, ok := strings.CutPrefix(key, nodePrefix); ok {
		n := Node{Since: kv.CreateRevision}
		err = json.Unmarshal(kv.Value, &n)
		v.Nodes[name] = n
	}
	switch key {
	case clusterKey:
		err = cmp.Or(json.Unmarshal(kv.Value, &v.Cluster), v.Cluster.check())
	case catalogKey:
		v.Catalog = kv.ModRevision
	case leaderKey:
		v.Leader, v.Term = string(kv.Value), kv.CreateRevision
	}
	if err != nil {
		return fmt.Errorf("cannot read %s in etcd: %w", key, err)
	}
	return nil
}

func (v *View) delete(key string) {
	delete(v.revisions, key)
	if name, ok := strings.CutPrefix(key, tablePrefix); ok {
		delete(v.Definitions, name)
	} else if id, ok := strings.CutPrefix(key, mapPrefix); ok {
		delete(v.Maps, id)
	} else if name, ok := strings.CutPrefix(key, nodePrefix); ok {
		delete(v.Nodes, name)
	} else if key == leaderKey {
		v.Leader = ""
	}
}
