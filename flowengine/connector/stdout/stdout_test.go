package stdout

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weirstream/weir/flowengine/connector"
)

func write(t *testing.T, w connector.Writer, lines string, order ...int64) (full bool) {
	t.Helper()
	buffer := []byte(lines)
	full, err := w.Write(connector.Rows{Lines: buffer, Order: order})
	if err != nil {
		t.Fatal(err)
	}
	clear(buffer) // The caller uses its buffer again.
	return full
}

func stage(t *testing.T, writers ...connector.Writer) (receipts [][]byte) {
	t.Helper()
	for _, w := range writers {
		if staged, err := w.Stage(); err != nil {
			t.Fatal(err)
		} else if staged != nil {
			receipt, err := staged()
			if err != nil {
				t.Fatal(err)
			}
			receipts = append(receipts, receipt)
		}
	}
	return receipts
}

// printed is what a new process prints for some receipts.
func printed(t *testing.T, receipts ...[]byte) string {
	t.Helper()
	var out strings.Builder
	if err := NewSink(&out).Publish(t.Context(), receipts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRowsArePrintedInOrderWhicheverThreadHadThem(t *testing.T) {
	type row struct {
		order int64
		line  string
	}
	orders := []int64{math.MinInt64, -1, 0, 1, 1 << 40, math.MaxInt64}
	for seed := range uint64(200) {
		random, sink := rand.New(rand.NewPCG(seed, 0)), NewSink(nil)
		writers := []connector.Writer{sink.NewWriter(), sink.NewWriter(), sink.NewWriter()}
		var rows []row
		for range random.IntN(10) {
			var lines strings.Builder
			var order []int64
			for range 1 + random.IntN(5) {
				r := row{orders[random.IntN(len(orders))], fmt.Sprintln(random.IntN(10), strings.Repeat("é", random.IntN(200)))}
				rows, order = append(rows, r), append(order, r.order)
				lines.WriteString(r.line)
			}
			write(t, writers[random.IntN(len(writers))], lines.String(), order...)
		}
		slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.line, b.line)) })
		var want strings.Builder
		for _, r := range rows {
			want.WriteString(r.line)
		}
		if got := printed(t, stage(t, writers...)...); got != want.String() {
			t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, got, &want)
		}
	}
}

func TestLinesWithOneOrderStayAsWritten(t *testing.T) {
	w := NewSink(nil).NewWriter()
	write(t, w, "d\nc\n", 2)
	write(t, w, "z\ny\n", 1)
	if got := printed(t, stage(t, w)...); got != "z\ny\nd\nc\n" {
		t.Errorf("got %q", got)
	}
}

func TestEachEpochHasOnlyItsOwnRowsAndPrintsNoneEarly(t *testing.T) {
	var out strings.Builder
	w := NewSink(&out).NewWriter()
	write(t, w, "a\n", 0)
	first := stage(t, w)
	write(t, w, "b\n", 0)
	second, third := stage(t, w), stage(t, w)
	if a, b := printed(t, first...), printed(t, second...); a != "a\n" || b != "b\n" || third != nil || out.Len() > 0 {
		t.Errorf("the epochs have %q, %q and %q, and %q was printed early", a, b, third, &out)
	}
}

func TestWriterAsksForTheEpochToEndWhenItIsFull(t *testing.T) {
	w, half := NewSink(nil).NewWriter(), strings.Repeat("x", connector.MostHeld/2)+"\n"
	for range 2 {
		if first, second := write(t, w, half, 0), write(t, w, half, 0); first || !second {
			t.Errorf("full is %t at half, and %t at the limit", first, second)
		}
		stage(t, w)
	}
}

func TestReceiptIsAStoredFormat(t *testing.T) {
	if got := printed(t, []byte("\x02\x02b\n\x01\x02a\n")); got != "a\nb\n" {
		t.Errorf("got %q", got)
	}
}

func TestPipelinesThatShareASinkDoNotMixTheirEpochs(t *testing.T) {
	var out strings.Builder
	sink := NewSink(&out)
	epoch := func(letter string) string { return strings.Repeat(letter+"\n", 100_000) }
	var publishing sync.WaitGroup
	for _, letter := range []string{"a", "b"} {
		w := sink.NewWriter()
		write(t, w, epoch(letter), make([]int64, 100_000)...)
		receipts := stage(t, w)
		publishing.Go(func() {
			if err := sink.Publish(t.Context(), receipts); err != nil {
				t.Error(err)
			}
		})
	}
	publishing.Wait()
	if got := out.String(); got != epoch("a")+epoch("b") && got != epoch("b")+epoch("a") {
		t.Error("the rows are mixed")
	}
}

func TestFailureToPrintIsReported(t *testing.T) {
	reader, closed := io.Pipe()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{1, 1 << 20} {
		sink := NewSink(closed)
		w := sink.NewWriter()
		write(t, w, strings.Repeat("x", size)+"\n", 0)
		if err := sink.Publish(t.Context(), stage(t, w)); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("with %d bytes, got %v", size, err)
		}
	}
}
