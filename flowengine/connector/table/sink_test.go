package table_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/table"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
)

// recorder has each write as text.
type recorder struct {
	stored.Rows
	writes []string
}

func (r *recorder) Write(_ context.Context, w stored.Write) (int64, error) {
	text := fmt.Append(nil, "attempt ", w.Attempt)
	err := w.Rows(func(key, row []byte) bool {
		text = fmt.Append(text, " ", w.Table.Keyspace.Describe(key))
		if d := rowcodec.NewDecoder(w.Table.Fields, nil); row != nil && d.Add(row) == nil {
			text = fmt.Append(text, "→", d.Batch.Cols[1].Ints[0])
		}
		return true
	})
	r.writes = append(r.writes, string(text))
	return 0, err
}

func define(t *testing.T, key []int) *stored.Table {
	script := &syntax.Script{Text: "CREATE STREAMING TABLE s WITH ('partitions' = '1') AS SELECT 1"}
	statements, _ := syntax.Parse(script)
	s, err := catalog.NewStreaming(script, statements[0].(*syntax.CreateStreamingTable))
	if err != nil {
		t.Fatal(err)
	}
	kept, err := s.Store([]column.Field{{Name: "k", Type: column.Of(column.Text)}, {Name: "n", Type: column.Of(column.Int64)}}, 2, key, nil)
	if err != nil {
		t.Fatal(err)
	}
	return kept
}

// stage makes a receipt of some keys, whose rows count from first. A minus marks a deletion.
func stage(t *testing.T, sink connector.Sink, e *table.Encoder, first int64, keys ...string) []byte {
	b := column.NewBatch(column.Of(column.Text), column.Of(column.Int64), column.Of(column.Bool))
	for i, key := range keys {
		b.Cols[0].AppendText([]byte(strings.TrimPrefix(key, "-")))
		b.Cols[1].Ints = append(b.Cols[1].Ints, first+int64(i))
		b.Cols[2].Ints = append(b.Cols[2].Ints, int64(strings.Count(key, "-")))
		b.Len++
	}
	w := sink.NewWriter()
	if _, err := w.Write(connector.Rows{Lines: e.Encode(nil, &b)}); err != nil {
		t.Fatal(err)
	}
	staged, err := w.Stage()
	if err != nil {
		t.Fatal(err)
	}
	receipt, err := staged()
	if err != nil {
		t.Fatal(err)
	}
	return receipt
}

func TestTheLastChangeToAKeyCounts(t *testing.T) {
	rows, kept := &recorder{}, define(t, []int{0})
	sink, e := table.NewSink(rows, kept), table.NewEncoder(kept, true)
	if err := sink.Join(t.Context(), connector.Run{Attempt: 7}); err != nil {
		t.Fatal(err)
	}
	first := stage(t, sink, e, 0, "c", "b", strings.Repeat("x", stored.MaxKey), "-a", "c")
	if unfit := e.Unfit(); len(unfit) != 1 || unfit[0].Row != 2 {
		t.Errorf("unfit: %v", unfit)
	}
	if err := sink.Publish(t.Context(), [][]byte{first, stage(t, sink, e, 10, "-b", "a")}); err != nil {
		t.Fatal(err)
	}
	if got, want := rows.writes[0], "attempt 7 (k)=('a')→11 (k)=('b') (k)=('c')→4"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestPublishingAgainWritesTheSameIDs(t *testing.T) {
	rows, kept := &recorder{}, define(t, nil)
	sink := table.NewSink(rows, kept)
	receipts := [][]byte{stage(t, sink, table.NewEncoder(kept, false), 0, "a", "a")}
	for range 2 {
		if err := table.NewSink(rows, kept).Publish(t.Context(), receipts); err != nil {
			t.Fatal(err)
		}
	}
	if rows.writes[0] != rows.writes[1] || strings.Count(rows.writes[0], "→") != 2 {
		t.Errorf("writes: %q", rows.writes)
	}
}
