// Package route is the one piece of routing logic, which routers, nodes and the Go
// client share: it checks rows against their table, finds their partitions, and sends
// them to the owners until those have them. Storing rows is package rowlog's.
package route

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/partition"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// Schemes names the kinds of scheme as the contract does.
var Schemes = map[partition.Kind]weirv1.Scheme{
	partition.ByHash:  weirv1.Scheme_SCHEME_HASH,
	partition.ByRange: weirv1.Scheme_SCHEME_RANGE,
	partition.ByList:  weirv1.Scheme_SCHEME_LIST,
}

// Table is one version of a table's map, ready to route by. Any goroutine may use it.
type Table struct {
	Name string
	*weirv1.GetMapResponse

	locate   func(key []byte) (partition.ID, bool)
	decoders sync.Pool
}

// NewTable checks and compiles a map.
func NewTable(name string, m *weirv1.GetMapResponse) (*Table, error) {
	var scheme partition.Scheme
	for kind, named := range Schemes {
		if named == m.Scheme {
			scheme.Kind = kind
		}
	}
	for _, p := range m.Partitions {
		scheme.Keys = append(scheme.Keys, p.Keys)
	}
	if scheme.Kind == "" || scheme.Len() == 0 || scheme.Kind != partition.ByHash && len(m.Key) == 0 ||
		slices.ContainsFunc(m.Key, func(i uint32) bool { return int(i) >= len(m.Columns) }) {
		return nil, fmt.Errorf("the map of %s is of a kind that this version of Weir does not know", name)
	}
	fields := make([]column.Field, len(m.Columns))
	for i, c := range m.Columns {
		t, err := column.ParseType(c.Type)
		if err != nil {
			return nil, fmt.Errorf("the column %s of %s: %w", c.Name, name, err)
		}
		fields[i] = column.Field{Name: c.Name, Type: t, NotNull: c.NotNull}
	}
	t := &Table{Name: name, GetMapResponse: m, locate: scheme.Locator()}
	t.decoders.New = func() any {
		return jsonl.NewDecoder(fields, slices.Repeat([]bool{true}, len(fields)), jsonl.Options{TimestampUnit: time.Duration(m.TimestampUnit)})
	}
	return t, nil
}
