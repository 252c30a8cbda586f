package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
)

const (
	defaultSplitBytes = 256 << 20
	leastSplitBytes   = 1 << 10
	mostSplitBytes    = 1 << 40
	maxBuckets        = 256
)

var storedOptions = map[string]option{
	"partitioning": {
		either, "When a stored table's partitions are split: never with `'fixed'`, the default; by size with `'dynamic'`; as nodes join with `'per_node'`.",
		func(s *Settings, v string) error {
			return choose(&s.Strategy, v, map[string]stored.Strategy{"fixed": stored.Fixed, "dynamic": stored.Dynamic, "per_node": stored.PerNode})
		},
	},
	"split.bytes": {
		either, "The size past which a `'dynamic'` table's partition is split, such as `'64MiB'`. 256 MiB by default.",
		func(s *Settings, v string) error { return size(&s.SplitBytes, v) },
	},
	"buckets": {
		either, fmt.Sprintf("Over how many partitions a stored table spreads a hot or ever-rising leading key, up to %d. 1 by default.", maxBuckets),
		func(s *Settings, v string) (err error) {
			if s.Buckets, err = strconv.Atoi(v); err != nil || s.Buckets < 1 || s.Buckets > maxBuckets {
				return fmt.Errorf("a whole number from 1 to %d", maxBuckets)
			}
			return nil
		},
	},
}

var sizeText = regexp.MustCompile(`^(\d{1,13}) ?(?:([KMGT])I?)?B?$`)

func size(to *int64, value string) error {
	if match := sizeText.FindStringSubmatch(strings.ToUpper(value)); match != nil {
		n, _ := strconv.ParseInt(match[1], 10, 64) // It has few enough digits.
		if shift := 10 * strings.Index(" KMGT", match[2]); n <= mostSplitBytes>>shift && n<<shift >= leastSplitBytes {
			*to = n << shift
			return nil
		}
	}
	return errors.New("a size from 1 KiB to 1 TiB, such as '65536' or '64MiB'")
}

var (
	// keptOptions are all that CREATE TABLE takes for a stored table.
	keptOptions = []string{"buckets", "followers", "partitioning", "partitions", "split.bytes"}
	// fixedStoredOptions are those that a stored table's keys depend on.
	fixedStoredOptions = []string{"buckets", "connector", "partitioning", "partitions"}
)

var addConnector = map[role]string{
	reading: "add WITH ('connector' = 'file', 'path' = 'data.json')",
	writing: "add WITH ('connector' = 'stdout')",
}

// checkStored is checkConnector for a table that has none.
func checkStored(script *syntax.Script, name syntax.Name, list []syntax.Option, s Settings, r role) error {
	for _, o := range list {
		switch key := Fold(o.Key.Text); {
		case key == "retention" && r == reading:
			return script.Errorf(o.Key, "remove it, and DELETE the old rows", "only a grpc table or a streaming table has a 'retention'")
		case key == "format", !takes("", key), r == reading && !slices.Contains(keptOptions, key):
			return script.Errorf(name, addConnector[r]+", or for a stored table remove '"+o.Key.Text+"'", "%s has no 'connector'", name.Text)
		}
	}
	return optionList{script, list}.needs("split.bytes", s.Strategy == stored.Dynamic, "'partitioning' = 'dynamic'")
}
