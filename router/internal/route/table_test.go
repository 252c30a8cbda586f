package route

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/partition"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listed returns a table in which the key k has the partition k, with these owners.
// "" is a node that is away.
func listed(t *testing.T, id string, owners ...string) *Table {
	m := &weirv1.GetMapResponse{
		TableId: id, Scheme: weirv1.Scheme_SCHEME_LIST, Key: []uint32{0},
		Columns: []*weirv1.Column{{Name: "k", Type: "BIGINT", NotNull: true}, {Name: "v", Type: "VARCHAR"}},
	}
	for k, owner := range owners {
		m.Partitions = append(m.Partitions, &weirv1.Partition{Node: owner, Address: owner, Keys: [][]byte{partition.AppendInt(nil, int64(k))}})
	}
	table, err := NewTable("t", m)
	must(t, err)
	return table
}

func byID(t *testing.T, parts []rowlog.Part) map[partition.ID]string {
	lines := map[partition.ID]string{}
	for _, part := range parts {
		if lines[part.ID] = string(part.Lines); part.Rows != uint64(strings.Count(lines[part.ID], "\n")) {
			t.Errorf("partition %d miscounts its rows as %d", part.ID, part.Rows)
		}
	}
	return lines
}

func TestEachLineIsRoutedOrRefusedByItsNumber(t *testing.T) {
	table := listed(t, "id", "a", "a", "a")
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		data, want := pick("", "\ufeff"), map[partition.ID]string{}
		var refusals []string
		for number := range 1 + random.IntN(60) {
			if number > 0 {
				data += pick("\n", "\r\n")
			}
			k, size := random.IntN(3), random.IntN(10)
			if random.IntN(10) == 0 {
				// The line ends at about the end of a chunk, or a whole chunk after that.
				size = max(chunkBytes-len(data)%chunkBytes-17+random.IntN(6), 0) + random.IntN(2)*chunkBytes
			}
			line := fmt.Sprintf(`{"k":%d,"v":"%s"}`, k, strings.Repeat("x", size))
			switch random.IntN(8) {
			case 0:
				line = pick("", " \t")
			case 1:
				line, refusals = pick(`{"k":1`, "[]", "{\"k\":1,\"v\":\"\xff\"}"), append(refusals, fmt.Sprint(number+1, ""))
			case 2:
				line, refusals = pick(`{"k":"x"}`, `{}`, `{"k":3}`), append(refusals, fmt.Sprint(number+1, "k"))
			default:
				want[partition.ID(k)] += line + "\n"
			}
			data += line
		}
		parts, refused, err := table.Split("p", []byte(data+pick("", "\n", "\r\n")))
		must(t, err)
		if !maps.Equal(byID(t, parts), want) {
			t.Errorf("seed %d: the partitions have other rows than were sent", seed)
		}
		if !slices.EqualFunc(refused, refusals, func(r *weirv1.Refusal, want string) bool { return fmt.Sprint(r.Line, r.Column) == want }) {
			t.Errorf("seed %d: refused %v, want %v", seed, refused, refusals)
		}
	}
}

func TestRefusalsSayWhyAndAreBounded(t *testing.T) {
	table, bad := listed(t, "id", "a"), strings.Repeat(`{"k":7}`+"\n", weirv1.MaxRefused)
	parts, refused, err := table.Split("p", []byte(`{"k":0}`+"\n"+bad))
	if must(t, err); len(parts) != 1 || len(refused) != weirv1.MaxRefused || Describe(refused[0]) != `k: no partition takes "7"` {
		t.Errorf("got %d parts and %d refusals, beginning with %v", len(parts), len(refused), refused[0])
	}
	parts, _, err = table.Split("p", []byte(`{"k":0}`+"\n"+bad+"{"))
	if parts != nil || status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), "none was stored. The first is line 2: k: no partition") {
		t.Errorf("with one more, got %v and %v", parts, err)
	}
}

func hashed(key ...uint32) *weirv1.GetMapResponse {
	return &weirv1.GetMapResponse{
		Scheme: weirv1.Scheme_SCHEME_HASH, Key: key, Columns: []*weirv1.Column{{Name: "k", Type: "BIGINT"}},
		Partitions: slices.Repeat([]*weirv1.Partition{{}}, 256),
	}
}

func TestAKeyOrElseTheProducerPicksThePartition(t *testing.T) {
	locate := func(m *weirv1.GetMapResponse, producer, data string) partition.ID {
		table, err := NewTable("t", m)
		must(t, err)
		parts, _, err := table.Split(producer, []byte(data))
		if must(t, err); len(parts) != 1 {
			t.Fatalf("%s went to %d partitions", data, len(parts))
		}
		return parts[0].ID
	}
	if id := locate(hashed(0), "p", "{\"k\":42}\n{ \"K\": 42, \"more\": 1 }"); id != 225 {
		t.Errorf("42 went to partition %d", id)
	}
	const rows = "{\"k\":1}\n{\"k\":2}"
	if p := locate(hashed(), "p", rows); p != locate(hashed(), "p", "{}") || p == locate(hashed(), "q", rows) {
		t.Error("with no key, the producer does not decide")
	}
}

func TestAMapThatCannotBeRoutedByIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*weirv1.GetMapResponse){
		"a new scheme":         func(m *weirv1.GetMapResponse) { m.Scheme = 99 },
		"a new type":           func(m *weirv1.GetMapResponse) { m.Columns[0].Type = "UUID" },
		"no partitions":        func(m *weirv1.GetMapResponse) { m.Partitions = nil },
		"a key with no column": func(m *weirv1.GetMapResponse) { m.Key[0] = 1 },
		"a list with no key":   func(m *weirv1.GetMapResponse) { m.Scheme, m.Key = weirv1.Scheme_SCHEME_LIST, nil },
	} {
		m := hashed(0)
		spoil(m)
		if _, err := NewTable("t", m); err == nil {
			t.Errorf("a map with %s was taken", name)
		}
	}
}
