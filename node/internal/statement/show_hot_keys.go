package statement

import (
	"fmt"
	"math"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/partition"
)

// HotKey is one of the heaviest keys of a keyed operator, or of a stored or grpc table.
type HotKey struct {
	hotkey.Key
	Share     float64
	Partition int
	// Node is given only for a stored table.
	Node string

	operator string
}

func (a *application) showHotKeys(s *syntax.ShowHotKeys) error {
	name := s.Name.Text
	keys, err := a.keyspace(s.Name)
	if err != nil {
		return err
	}
	// What is hot in a streaming table that groups is the rows that it takes in.
	p := a.Pipeline(name)
	if keys != nil && (p == nil || !p.Keyed()) {
		a.live(func(r Running) (Answer, error) {
			keys, err := r.StoredHotKeys(name)
			return tabulate(keys, hotKeyCells(func(k HotKey) string { return k.Node })...), err
		})
		return nil
	}
	if p != nil {
		if !p.Keyed() {
			return a.script.Errorf(s.Name, "name one with a GROUP BY or a join, or a grpc table with a key",
				"the streaming table %s has no keys: it neither groups nor joins", p.Name.Text)
		}
		a.live(func(r Running) (Answer, error) {
			status, _ := r.Status(name)
			return tabulateHotKeys(r, name, operatorsHotKeys(status), text("operator", func(k HotKey) string { return k.operator }))
		})
		return nil
	}
	t, err := a.readable(s.Name, a.pipelineNames())
	switch {
	case err != nil:
		return err
	case t.Log == nil:
		return a.script.Errorf(s.Name, "name a streaming table that groups or joins its rows", "the %s table %s has no keys", t.Connector, t.Name)
	case t.Log.Key == nil:
		return a.script.Errorf(s.Name, "name a streaming table that groups or joins its rows", "%s has no key: its rows are partitioned by sender", t.Name)
	}
	a.live(func(r Running) (Answer, error) {
		keys, err := r.HotKeys(t)
		if err != nil {
			return Answer{}, err
		}
		return tabulateHotKeys(r, name, keys)
	})
	return a.needCluster(s)
}

func (c Catalog) pipelineNames() (names []string) {
	for _, p := range c.Pipelines {
		names = append(names, p.Name.Text)
	}
	return names
}

func operatorsHotKeys(s dataflow.Status) (keys []HotKey) {
	for i, hot := range s.HotKeys {
		ranges, operator := partition.Even(s.Partitions, 1), hot.Operator
		if len(s.HotKeys) > 1 {
			operator = fmt.Sprintf("%d: %s", i+1, operator) // Two may read alike.
		}
		for _, k := range hot.Keys {
			keys = append(keys, HotKey{Key: k, Share: k.Rows / hot.Rows, Partition: int(ranges.Locate(k.Hash)), operator: operator})
		}
	}
	return keys
}

func tabulateHotKeys(r Running, name string, keys []HotKey, more ...cell[HotKey]) (_ Answer, err error) {
	var partitions []Partition
	if r.Partitions != nil {
		partitions, err = r.Partitions(name)
	}
	return tabulate(keys, append(hotKeyCells(func(k HotKey) string {
		if k.Partition >= len(partitions) {
			return ""
		}
		return partitions[k.Partition].Node
	}), more...)...), err
}

func hotKeyCells(node func(HotKey) string) []cell[HotKey] {
	return []cell[HotKey]{
		text("key", func(k HotKey) string { return k.Text }),
		fraction("share", func(k HotKey) float64 { return math.Round(k.Share*1e4) / 1e4 }),
		number("rows", func(k HotKey) int64 { return int64(math.Round(k.Rows)) }),
		number("partition", func(k HotKey) int64 { return int64(k.Partition) }),
		text("node", node),
	}
}
