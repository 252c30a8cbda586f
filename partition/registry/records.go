package registry

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/usercode"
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

// Settings are what an operator has told the cluster.
type Settings struct {
	Rebalancing Mode `json:"rebalancing,omitempty"`
	// Drained names the nodes that are to have no work.
	Drained []string `json:"drained,omitempty"`
}

// Mode says when partitions move for balance.
type Mode string

// The modes. Once is Automatic until no move is left, and then becomes Manual.
const (
	Automatic Mode = ""
	Manual    Mode = "manual"
	Once      Mode = "once"
)

// Definition is a table, a view, a streaming table or an index.
type Definition struct {
	Name string `json:"name"`
	// ID is new each time that the name is created. Order sorts definitions after those that they need.
	ID        string `json:"id"`
	Order     int64  `json:"order"`
	SQL       string `json:"sql"`
	Streaming bool   `json:"streaming,omitempty"`
	Paused    bool   `json:"paused,omitempty"`
	// Widths says, of each table that has gained columns since its query was written, how many it had then.
	Widths map[string]int `json:"widths,omitempty"`
	// Followers and Nodes are a streaming table's options of those names.
	Followers int      `json:"followers,omitempty"`
	Nodes     []string `json:"nodes,omitempty"`
	// Flow is set if it is a flow. That and the Functions that it calls are as they were when it was created.
	Flow      *usercode.FlowSignature               `json:"flow,omitempty"`
	Functions map[string]usercode.FunctionSignature `json:"functions,omitempty"`
	// Log is set if it has the 'grpc' connector.
	Log *Log `json:"log,omitempty"`
	// Rows is the id under which a stored table's rows are kept, or a global index's.
	Rows string `json:"rows,omitempty"`
	// On is set for an index, and is its table's name.
	On       string `json:"on,omitempty"`
	Revision int64  `json:"-"`
}

// IDs returns those of its pipeline, its log and its stored rows, if it has them.
func (d Definition) IDs() (ids []string) {
	if d.Streaming {
		ids = append(ids, d.ID)
	}
	if d.Log != nil {
		ids = append(ids, d.Log.ID)
	}
	if d.Rows != "" {
		ids = append(ids, d.Rows)
	}
	return ids
}

// Allowed returns what tells the nodes that may have what has one of those ids.
func (d Definition) Allowed(id string) func(Node) bool {
	return func(n Node) bool {
		return id != d.ID || (len(d.Nodes) == 0 || slices.Contains(d.Nodes, n.Name)) && n.Lacks(d) == nil
	}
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

// Map says which nodes own and follow each partition of a pipeline or a log.
type Map struct {
	Nodes []string `json:"nodes"`
	// Owners has indexes into Nodes.
	Owners []int `json:"owners"`
	// These list partitions by node, and mean what they do in rebalance.Map.
	Followers map[string][]int `json:"followers,omitempty"`
	Incoming  map[string][]int `json:"incoming,omitempty"`
	Homes     map[string][]int `json:"homes,omitempty"`
	// Only stored rows have a Layout.
	Layout
	Revision int64 `json:"-"`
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
	Home    string  `json:"home"`
	Boot    string  `json:"boot"`
	Address string  `json:"address"`
	Gossip  string  `json:"gossip,omitempty"`
	State   State   `json:"state"`
	Zone    string  `json:"zone,omitempty"`
	Weight  float64 `json:"weight,omitempty"`
	// NoStore and Unreachable say that it has for long been unable to reach the store, or those nodes.
	NoStore     bool     `json:"no_store,omitempty"`
	Unreachable []string `json:"unreachable,omitempty"`
	// Flows and Functions are those that its binary adds, by name in lower case.
	Flows     map[string]usercode.FlowSignature     `json:"flows,omitempty"`
	Functions map[string]usercode.FunctionSignature `json:"functions,omitempty"`
	// Since is the revision at which it took its lease.
	Since int64 `json:"-"`
	lease int64
}
