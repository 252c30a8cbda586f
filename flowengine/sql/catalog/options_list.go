package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
	"github.com/weirstream/weir/partition"
)

// parseOptions checks the options of the thing with a name.
func parseOptions(script *syntax.Script, name syntax.Name, list []syntax.Option, r role) (Settings, error) {
	s := defaults
	// The connector goes first: if it is wrong, so are its options, and that is the lesser news.
	if i := indexOption(list, "connector"); i > 0 {
		list = slices.Concat(list[i:i+1], list[:i], list[i+1:])
	}
	for _, o := range list {
		known, ok := options[strings.ToLower(o.Key.Text)]
		if !ok {
			fitting := slices.DeleteFunc(optionNames(), func(name string) bool {
				if r == reading && s.IsStored() {
					return name != "connector" && !slices.Contains(keptOptions, name)
				}
				return !r.has(options[name].role) || !takes(s.Connector, name) || r == reading && name == "followers" ||
					csvOptions[name].set != nil && s.Format != "csv"
			})
			// Flink has this before the options of Kafka's client.
			return s, script.Errorf(o.Key, suggest.Hint(strings.TrimPrefix(o.Key.Text, "properties."), optionNames(), "the options are "+strings.Join(fitting, ", ")), "unknown option %q", o.Key.Text).Coded(sqlstate.InvalidParameterValue)
		}
		if Fold(o.Key.Text) == "followers" && !s.IsStored() {
			known.role = writing
		}
		if !r.has(known.role) {
			return s, script.Errorf(o.Key, fmt.Sprintf("move it to %s", known.role), "%q is not an option of %s", o.Key.Text, r)
		}
		if err := known.set(&s, o.Value.Text); err != nil {
			return s, script.Errorf(o.Value, "it must be "+err.Error(), "%q is not a value for '%s'", o.Value.Text, o.Key.Text).Coded(sqlstate.InvalidParameterValue)
		}
	}
	// A map must fit in one request to etcd.
	if most := partition.MaxCount / (s.Followers + 1); s.Partitions > most {
		return s, script.Errorf(list[indexOption(list, "followers")].Value, "give fewer of one or the other",
			"with these 'followers' there can be %d 'partitions', and not %d", most, s.Partitions)
	}
	return s, checkConnector(script, name, list, s, r)
}

func indexOption(list []syntax.Option, key string) int {
	return slices.IndexFunc(list, func(o syntax.Option) bool { return strings.EqualFold(o.Key.Text, key) })
}

// fixedOptions are those of a grpc table that its stored rows depend on.
var fixedOptions = []string{"connector", "format", "key", "partitions", "timestamp.unit"}

// altered returns the options of old with the changes of an ALTER put over them. Those
// are checked by themselves first, since they may come from another script.
func altered(script *syntax.Script, alter *syntax.Alter, old []syntax.Option, s Settings, r role) ([]syntax.Option, error) {
	next, err := parseOptions(script, alter.Name, merged(placedAt(old, alter.Name), alter.Options), r)
	for _, o := range alter.Options {
		if err == nil && (s.Connector == "grpc" || next.Connector == "grpc") && slices.Contains(fixedOptions, Fold(o.Key.Text)) {
			err = script.Errorf(o.Key, "drop the table and create it again", "the '%s' of a grpc table cannot change", o.Key.Text)
		}
		if s.IsStored() && slices.Contains(fixedStoredOptions, Fold(o.Key.Text)) {
			return nil, script.Errorf(o.Key, "create another table, and fill it with INSERT … SELECT", "the '%s' of a stored table cannot change", o.Key.Text).Coded(sqlstate.FeatureNotSupported)
		}
	}
	return merged(old, alter.Options), err
}

func merged(old, changes []syntax.Option) []syntax.Option {
	list := slices.Clone(old)
	for _, o := range changes {
		if i := indexOption(list, o.Key.Text); i >= 0 {
			list[i] = o
		} else {
			list = append(list, o)
		}
	}
	return list
}
