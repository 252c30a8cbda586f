package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/message"
	"github.com/weirstream/weir/internal/suggest"
)

// checkMetadata checks the columns that come from a message's envelope.
func (t *Table) checkMetadata() error {
	for _, def := range t.create.Columns {
		if def.Metadata == nil {
			continue
		}
		at := *def.Metadata
		switch m, found := message.Find(at.Text); {
		case t.Connector != "kafka":
			return t.script.Errorf(at, "remove METADATA", "a %s table has no metadata", cmp.Or(t.Connector, "stored"))
		case !found:
			all := "write METADATA FROM '" + strings.Join(message.Names(), "' or '") + "'"
			return t.script.Errorf(at, suggest.Hint(at.Text, message.Names(), all), "a message has no %q", at.Text)
		case !slices.Contains(m.Kinds, def.Type.Kind):
			return t.script.Errorf(def.Name, "declare it as "+column.Of(m.Kinds[0]).String()+", and cast it in the query", "a message's %s cannot be a %s", at.Text, def.Type)
		case m.Nullable && def.NotNull:
			return t.script.Errorf(def.Name, "remove NOT NULL", "a message may have no %s", at.Text)
		}
	}
	return nil
}

// Metadata returns the name of what a column takes from the envelope, or "".
func (t *Table) Metadata(field int) string {
	if field >= len(t.create.Columns) || t.create.Columns[field].Metadata == nil {
		return ""
	}
	return t.create.Columns[field].Metadata.Text
}

func (t *Table) wantedMetadata(wanted []bool) map[int]message.Metadata {
	parts := map[int]message.Metadata{}
	for i := range wanted {
		if m, found := message.Find(t.Metadata(i)); found && wanted[i] {
			parts[i] = m
		}
	}
	return parts
}

// valueFields returns the table's, with no name for those that come from the envelope.
func (t *Table) valueFields() []column.Field {
	fields := slices.Clone(t.Fields)
	for i := range fields {
		if t.Metadata(i) != "" {
			fields[i].Name, fields[i].NotNull = "", false
		}
	}
	return fields
}

// NewDecoder returns a decoder of some of a table's columns.
func (t *Table) NewDecoder(wanted []bool) format.Decoder {
	parts, inValue := t.wantedMetadata(wanted), slices.Clone(wanted)
	for i := range parts {
		inValue[i] = false
	}
	values := formats[t.Format].decoder(t.Settings, t.valueFields(), inValue)
	if len(parts) == 0 {
		return values
	}
	return message.NewDecoder(values, t.Fields, parts)
}
