package jsonl

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/column"
)

// source makes the values of one key. A source with no type is not in the table.
type source struct {
	name  string
	kind  column.Kind
	value func(r *rand.Rand) string
}

func integers(limit int) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return fmt.Sprint(1 + r.IntN(limit)) }
}

func words(prefix string, shortest, longest int, alphabet ...string) func(*rand.Rand) string {
	alphabet = append(alphabet, strings.Split("abcdefghijklmnopqrstuvwxyz", "")...)
	return func(r *rand.Rand) string {
		text := []byte(`"` + prefix)
		for range shortest + r.IntN(longest-shortest+1) {
			text = append(text, alphabet[r.IntN(len(alphabet))]...)
		}
		return string(text) + `"`
	}
}

func instants(layout string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return time.UnixMilli(1772359200000 + r.Int64N(3600_000)).UTC().Format(`"` + layout + `"`)
	}
}

var impression = []source{
	{"impression_id", column.Text, words("imp-", 16, 16)},
	{"ad_id", column.Int64, integers(5000)},
	{"campaign_id", column.Int64, integers(1000)},
	{"user_id", column.Text, words("user-", 6, 7)},
	{"ts", column.Timestamp, instants("2006-01-02T15:04:05.000")},
}

var bid = []source{
	{"auction", column.Int64, integers(300_000)},
	{"bidder", column.Int64, integers(100_000)},
	{"price", column.Int64, integers(99_999_999)},
	{"channel", column.Text, words("", 3, 7)},
	{"url", column.Text, words("https://example.com/", 20, 28)},
	{"ts", column.Timestamp, instants("2006-01-02T15:04:05.000")},
	{"extra", column.Text, words("", 50, 90)},
}

// bidWith returns a bid with some keys replaced or added.
func bidWith(changes ...source) []source {
	sources := slices.Clone(bid)
	for _, change := range changes {
		sources = slices.DeleteFunc(sources, func(s source) bool { return s.name == change.name })
	}
	return append(sources, changes...)
}

func wide() (sources []source) {
	for i := range 100 {
		s := bid[i%4]
		s.name = fmt.Sprint(s.name, "_", i)
		sources = append(sources, s)
	}
	return sources
}

type workload struct {
	name    string
	sources []source
	// wanted lists the wanted columns; none means all.
	wanted           string
	shuffled, spaced bool
	omitted          float64
}

var (
	escapes = []string{`\"`, `\n`, `\u00e9`}
	accents = []string{"é", "ß", "广", "告", "я", "😀"}
	unknown = source{"context", column.Null, func(r *rand.Rand) string {
		return fmt.Sprintf(`{"geo":{"lat":%.4f,"lon":%.4f},"tags":["a","bc",%d],"bot":false}`, r.Float64()*90, r.Float64()*180, r.IntN(100))
	}}
	cents  = func(r *rand.Rand) string { return fmt.Sprintf("%.2f", r.Float64()*1000) }
	double = func(r *rand.Rand) string { return fmt.Sprint(r.Float64() * 1000) }
	epoch  = func(r *rand.Rand) string { return fmt.Sprint(1772359200000 + r.Int64N(3600_000)) }
)

var workloads = []workload{
	{name: "impression", sources: impression, wanted: "campaign_id ts"},
	{name: "bid", sources: bid, wanted: "auction ts"},
	{name: "bid_five", sources: bid, wanted: "auction bidder price channel ts"},
	{name: "bid_all", sources: bid},
	{name: "spaced", sources: bid, wanted: "auction ts", spaced: true},
	{name: "shuffled", sources: bid, wanted: "auction ts", shuffled: true},
	{name: "omitted", sources: bid, wanted: "auction ts", omitted: 0.2},
	{name: "escapes", sources: bidWith(source{"extra", column.Text, words("", 50, 90, escapes...)}), wanted: "extra ts"},
	{name: "non_ascii", sources: bidWith(source{"extra", column.Text, words("", 50, 90, accents...)}), wanted: "extra ts"},
	{name: "nested", sources: bidWith(unknown), wanted: "auction ts"},
	{name: "short_floats", sources: bidWith(source{"price", column.Float64, cents}), wanted: "price ts"},
	{name: "long_floats", sources: bidWith(source{"price", column.Float64, double}), wanted: "price ts"},
	{name: "decimals", sources: bidWith(source{"price", column.Decimal, cents}), wanted: "price ts"},
	{name: "epochs", sources: bidWith(source{"ts", column.Timestamp, epoch}), wanted: "auction ts"},
	{name: "zones", sources: bidWith(source{"ts", column.Timestamp, instants("2006-01-02 15:04:05.000000-07:00")}), wanted: "auction ts"},
	{name: "wide_two", sources: wide(), wanted: "auction_0 channel_99"},
	{name: "wide_all", sources: wide()},
	{name: "wide_shuffled", sources: wide(), wanted: "auction_0 channel_99", shuffled: true},
	{
		name: "everything", wanted: "auction ts", shuffled: true, spaced: true, omitted: 0.1,
		sources: bidWith(unknown, source{"extra", column.Text, words("", 50, 90, escapes[0], accents[0], accents[2])}),
	},
}

func (w workload) table() (fields []column.Field, wanted []bool) {
	for _, s := range w.sources {
		if s.kind != column.Null {
			fields = append(fields, column.Field{Name: s.name, Type: column.Of(s.kind)})
			wanted = append(wanted, w.wanted == "" || slices.Contains(strings.Fields(w.wanted), s.name))
		}
	}
	return fields, wanted
}

// chunks returns so many runs of lines, each of the size that a file source reads.
func (w workload) chunks(count int) [][]byte {
	r := rand.New(rand.NewPCG(1, 2))
	colon, comma := ":", ","
	if w.spaced {
		colon, comma = ": ", ", "
	}
	chunks := make([][]byte, count)
	for i := range chunks {
		for len(chunks[i]) < 256<<10 {
			var members []string
			for _, s := range w.sources {
				if r.Float64() >= w.omitted {
					members = append(members, `"`+s.name+`"`+colon+s.value(r))
				}
			}
			if w.shuffled {
				r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
			}
			chunks[i] = fmt.Appendf(chunks[i], "{%s}\n", strings.Join(members, comma))
		}
	}
	return chunks
}

// benchChunks is enough data that the branch predictor cannot learn it by heart.
const benchChunks = 32

func BenchmarkDecode(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			fields, wanted := w.table()
			d, chunks := NewDecoder(fields, wanted, Options{}), w.chunks(benchChunks)
			measure(b, func(i int) int { return d.Decode(chunks[i]).Len })
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, w := range workloads {
		if !slices.Contains(strings.Fields("bid_five bid_all escapes short_floats long_floats decimals wide_all"), w.name) {
			continue
		}
		b.Run(w.name, func(b *testing.B) {
			fields, wanted := w.table()
			var batches []column.Batch
			for _, chunk := range w.chunks(benchChunks) {
				batch := NewDecoder(fields, wanted, Options{}).Decode(chunk).Batch
				batch.Cols = slices.DeleteFunc(batch.Cols, func(v *column.Vector) bool { return v == nil })
				batches = append(batches, batch)
			}
			var written []column.Field
			for i, field := range fields {
				if wanted[i] {
					written = append(written, field)
				}
			}
			e := NewEncoder(written)
			var out []byte
			measure(b, func(i int) int {
				out = e.Encode(out[:0], &batches[i])
				return batches[i].Len
			})
		})
	}
}

// measure reports the median time a row over the chunks, which other work on the
// machine disturbs less than it does the mean.
func measure(b *testing.B, chunk func(i int) (rows int)) {
	var times []float64
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		rows := chunk(i % benchChunks)
		times = append(times, float64(time.Since(start))/float64(rows))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "ns/row")
}

func TestWorkloadsDecodeWithoutAllocating(t *testing.T) {
	for _, w := range workloads {
		fields, wanted := w.table()
		d, chunk := NewDecoder(fields, wanted, Options{}), w.chunks(1)[0]
		if got, want := d.Decode(chunk).Len, bytes.Count(chunk, []byte("\n")); got != want {
			t.Errorf("%s: %d rows, want %d", w.name, got, want)
		}
		if allocs := testing.AllocsPerRun(2, func() { d.Decode(chunk) }); allocs > 0 {
			t.Errorf("%s: %v allocations a call", w.name, allocs)
		}
	}
}
