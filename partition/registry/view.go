package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
)

// View is the cluster as of a revision. It never changes.
type View struct {
	// Revision is the latest of which the view knows all, and Changed one at or after its last change.
	Revision, Changed int64
	Cluster           Cluster
	Settings          Settings
	// Catalog is the revision of the last change to Definitions, which are by name in lower case.
	Catalog     int64
	Definitions map[string]Definition
	// Maps are by the id of their pipeline or log.
	Maps  map[string]Map
	Nodes map[string]Node
	// Leader is a node's name, or "". Its Term is greater than every earlier leader's.
	Leader string
	Term   int64

	scripts []string
	// staged has the definitions that a Restore has stored before the catalog key.
	staged map[string]Definition
	// revisions has each key's last.
	revisions map[string]int64
}

func emptyView() *View {
	return &View{Definitions: map[string]Definition{}, staged: map[string]Definition{}, Maps: map[string]Map{}, Nodes: map[string]Node{}, revisions: map[string]int64{}}
}

func (v *View) clone() *View {
	c := *v
	c.Definitions, c.Maps, c.Nodes, c.revisions = maps.Clone(v.Definitions), maps.Clone(v.Maps), maps.Clone(v.Nodes), maps.Clone(v.revisions)
	c.staged = maps.Clone(v.staged)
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
		for _, id := range d.IDs() {
			ids[id] = true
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
		if v.Catalog == 0 {
			v.staged[name] = d
		} else {
			v.Definitions[name] = d
		}
	} else if id, ok := strings.CutPrefix(key, mapPrefix); ok {
		m := Map{Revision: kv.ModRevision}
		err = json.Unmarshal(kv.Value, &m)
		v.Maps[id] = m
	} else if name, ok := strings.CutPrefix(key, nodePrefix); ok {
		n := Node{Since: kv.CreateRevision, lease: kv.Lease}
		err = json.Unmarshal(kv.Value, &n)
		v.Nodes[name] = n
	}
	switch key {
	case clusterKey:
		err = cmp.Or(json.Unmarshal(kv.Value, &v.Cluster), v.Cluster.check())
	case settingsKey:
		v.Settings = Settings{}
		err = json.Unmarshal(kv.Value, &v.Settings)
	case catalogKey:
		v.Catalog, v.scripts = kv.ModRevision, strings.Fields(string(kv.Value))
		maps.Copy(v.Definitions, v.staged)
		clear(v.staged)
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
		delete(v.staged, name)
	} else if id, ok := strings.CutPrefix(key, mapPrefix); ok {
		delete(v.Maps, id)
	} else if name, ok := strings.CutPrefix(key, nodePrefix); ok {
		delete(v.Nodes, name)
	} else if key == leaderKey {
		v.Leader = ""
	}
}
