package file

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirstream/weir/flowengine/connector"
)

func randomText(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(40) {
		text.WriteString(strings.Repeat([]string{"a", "é", "🌊", " "}[random.IntN(4)], random.IntN(1<<random.IntN(14))))
		text.WriteString([]string{"\n", "\n", "\r\n", ""}[random.IntN(4)])
	}
	return text.String()
}

func TestChunksAreTheFileWhateverTheLimitsAndRestarts(t *testing.T) {
	encodings := []encoding.Encoding{
		encoding.Nop, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	t.Chdir(t.TempDir())
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			text := randomText(random)
			saved, err := encodings[random.IntN(len(encodings))].NewEncoder().String(text)
			must(t, err)
			write(t, "a", saved)

			s, rest := openOne(t, "a", nil), text
			for chunk := (connector.Chunk{}); !chunk.End; {
				if random.IntN(4) == 0 {
					must(t, s.Close())
					if random.IntN(2) == 0 {
						write(t, "a", saved) // Only its time changes.
					}
					s = openOne(t, "a", s.Position())
				}
				limit := 1 + random.IntN(1<<random.IntN(16))
				chunk, err = s.Read(chunk.Data, limit, nil)
				must(t, err)
				got := string(chunk.Data)
				if !strings.HasPrefix(rest, got) {
					t.Fatalf("got %.50q, want %.50q", got, rest)
				}
				rest = rest[len(got):]
				if !strings.HasSuffix(got, "\n") && !chunk.End {
					t.Fatalf("a chunk ends within a line: %.50q", got)
				}
				if len(got) > limit && strings.Contains(got[:len(got)-1], "\n") {
					t.Fatalf("a chunk of several lines has %d bytes, over the limit of %d", len(got), limit)
				}
				if saved == text && s.Remaining() != int64(len(rest)) {
					t.Fatalf("Remaining is %d, want %d", s.Remaining(), len(rest))
				}
			}
			if rest != "" || s.Remaining() != 0 {
				t.Errorf("it ended with %d bytes unread, and Remaining is %d", len(rest), s.Remaining())
			}
			if again := readAll(t, openOne(t, "a", s.Position())); again != "" {
				t.Errorf("after its end it gave %.50q", again)
			}
		})
	}
}

func TestLineLimitIsExact(t *testing.T) {
	t.Chdir(t.TempDir())
	longest := strings.Repeat("x", connector.MaxLine)
	write(t, "a", longest+"\n"+longest+"x\nshort\n"+longest+"x")
	s, sample := openOne(t, "a", nil), longest[:tooLongSample]+"\n"
	for i, want := range []struct {
		data         string
		tooLong, end bool
	}{{longest + "\n", false, false}, {sample, true, false}, {"short\n", false, false}, {sample, true, true}} {
		chunk, err := s.Read(nil, 100, nil)
		must(t, err)
		if string(chunk.Data) != want.data || chunk.TooLong != want.tooLong || chunk.End != want.end {
			t.Fatalf("chunk %d has %d bytes, TooLong %t and End %t", i, len(chunk.Data), chunk.TooLong, chunk.End)
		}
	}
	// The bytes that were passed over are in the checksum like any others.
	touch(t, "a")
	if again := readAll(t, openOne(t, "a", s.Position())); again != "" {
		t.Errorf("after its end it gave %.50q", again)
	}
}

func TestBytesThatAreNotUTF8AreLeftForTheDecoder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, text := range []string{"caf\xe9\n", "\xff\x00\n", "\xfe", "\ufeff{}\n"} {
		write(t, "a", text)
		if got := readAll(t, openOne(t, "a", nil)); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestFileThatChangesDuringARunIsAnError(t *testing.T) {
	text := strings.Repeat("a line\n", 10_000)
	for _, c := range []struct {
		name, message string
		reads         int
		change        func(t *testing.T)
	}{
		{"cut short while open", "a shrank while", 2, func(t *testing.T) { must(t, os.Truncate("a", 20_000)) }},
		{"cut short while waiting", "a shrank while", 1, func(t *testing.T) { must(t, os.Truncate("a", 20_000)) }},
		{"written anew while open", "a was replaced", 2, func(t *testing.T) { write(t, "a", strings.ToUpper(text)) }},
		{"written anew while waiting", "a was replaced", 1, func(t *testing.T) { write(t, "a", strings.ToUpper(text)) }},
		{"renamed over while waiting", "a was replaced", 1, func(t *testing.T) { write(t, "b", text+text); must(t, os.Rename("b", "a")) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			write(t, "a", text)
			s := openOne(t, "a", nil)
			for range c.reads {
				_, err := s.Read(nil, 10, nil)
				must(t, err)
			}
			c.change(t)
			// Other threads read on before they learn of the first error.
			for range 3 {
				_, err := s.Read(nil, len(text), nil)
				wantError(t, err, c.message)
			}
		})
	}
}

func TestLinesAddedDuringARunAreLeftForTheNext(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a", "1\n2\n")
	s := openOne(t, "a", nil)
	_, err := s.Read(nil, 1, nil)
	must(t, err)
	write(t, "a", "1\n2\n3\n")
	if now, next := readAll(t, s), readAll(t, openOne(t, "a", s.Position())); now != "2\n" || next != "3\n" {
		t.Errorf("this run read %q, and the next %q", now, next)
	}
}

func TestFilesThatWaitTheirTurnHoldNoDescriptor(t *testing.T) {
	name := filepath.Join(t.TempDir(), "a")
	write(t, name, "1\n2\n")
	s := openOne(t, name, nil)
	_, err := s.Read(nil, 1, nil)
	must(t, err)
	if s.(*split).file != nil {
		t.Error("the file is open after its first read")
	}
}
