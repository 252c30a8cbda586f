package file

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format/csv"
)

var notes = csv.Table{Fields: []column.Field{{Name: "id", Type: column.Of(column.Int64)}, {Name: "note", Type: column.Of(column.Text)}}}

func pack(t *testing.T, kind, text string) string {
	t.Helper()
	if kind == "" {
		return text
	}
	var packed bytes.Buffer
	w := Compressions[kind].writer()
	w.Reset(&packed)
	_, err := w.Write([]byte(text))
	must(t, err)
	must(t, w.Close())
	return packed.String()
}

func TestEachChunkCanBeRestoredAfter(t *testing.T) {
	t.Chdir(t.TempDir())
	var rows string
	for id := range 20 {
		rows += fmt.Sprintf("\"é\n%s\";%d\n", strings.Repeat("\"\"\n", id*id), id)
	}
	const head = "Title\nnote;id\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(head + rows)
	must(t, err)
	for _, kind := range []string{"", "gzip", "zstd"} {
		for text, encoding := range map[string]string{
			head + rows: "", wide: "", strings.ReplaceAll(head+rows, "\n", "\r"): "", strings.ReplaceAll(head+rows, "é", "\xe9"): "windows-1252",
		} {
			// Archives that are joined are one.
			write(t, "a", pack(t, kind, text[:100])+pack(t, kind, text[100:]))
			source, got := Source{Path: "a", Framing: notes, Encoding: encoding}, ""
			splits, err := source.Open(nil)
			must(t, err)
			for s, end := splits[0], false; !end; {
				chunk, err := s.Read(nil, 500, nil)
				must(t, err)
				if got, end = got+string(chunk.Data), chunk.End; chunk.Layout.Cut(chunk.Data, false) != len(chunk.Data) {
					t.Fatalf("%q: a chunk ends inside a record", kind)
				}
				must(t, s.Close())
				s, err = source.Resume("a", s.Position())
				must(t, err)
			}
			if got != "\n\n"+rows {
				t.Errorf("%q in %q: got %.80q", kind, encoding, got)
			}
		}
	}
}

func TestADamagedArchiveGivesNoRow(t *testing.T) {
	t.Chdir(t.TempDir())
	for kind := range Compressions {
		whole := pack(t, kind, strings.Repeat("{\"id\":1}\n", 100))
		flipped := []byte(whole)
		flipped[len(whole)-1] ^= 1
		for _, damaged := range []string{whole[:5], whole[:len(whole)/2], whole[:len(whole)-1], string(flipped), whole + "not an archive"} {
			write(t, "a", damaged)
			_, err := openOne(t, "a", nil).Read(nil, 1, nil)
			wantError(t, err, "a is cut short or damaged, as a "+kind+" file")
		}
	}
}

func TestCheckingALargeArchiveLetsBarriersPass(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a", pack(t, "zstd", strings.Repeat("\n", checkStep+1)))
	s, woken := openOne(t, "a", nil), false
	chunk, err := s.Read(nil, 1, func() { woken = true })
	if must(t, err); !woken || !chunk.Unsure || len(chunk.Data) > 0 {
		t.Fatalf("got %+v, and woken is %v", chunk, woken)
	}
	if chunk, err = s.Read(nil, 1, nil); err != nil || string(chunk.Data) != "\n" {
		t.Fatalf("got %+v and %v", chunk, err)
	}
}

func TestALongRecordIsOneBadLine(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a", "id,note\n1,"+strings.Repeat("x", connector.MaxLine)+"\n2,b\n")
	splits, err := Source{Path: "a", Framing: notes}.Open(nil)
	must(t, err)
	if got := readAll(t, splits[0]); len(got) > 2*tooLongSample || !strings.HasSuffix(got, "xx\n2,b\n") {
		t.Errorf("got %d bytes", len(got))
	}
}
