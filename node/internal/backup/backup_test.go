package backup

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition/registry"
)

var sampleObjects = map[Place]string{
	{ID: "a_rows", Name: "a_rows-1-b-00000001-small"}:       "small",
	{ID: "a_rows", Bulk: true, Name: "a_rows-0-c-00000001"}: strings.Repeat("bulk", 200),
}

func sampleCatalog() Catalog {
	commit := checkpoint.Commit{Incarnation: "a_rows", Sequence: 1, Manifest: []checkpoint.Object{{Name: "a_rows-1-b-00000001-small"}}}
	return Catalog{
		Cluster: registry.Cluster{Version: registry.Version}, Commits: map[string]string{"a_rows": string(commit.Encode())},
		Definitions: []registry.Definition{{Name: "t", ID: "a", Rows: "a_rows"}},
	}
}

func write(t testing.TB, c Catalog, objects map[Place]string) []byte {
	var file bytes.Buffer
	w, err := NewWriter(&file, c)
	for p, data := range objects {
		err = errors.Join(err, w.Add(p, int64(len(data)), func(to io.Writer) error {
			_, err := io.WriteString(to, data)
			return err
		}))
	}
	if err := errors.Join(err, w.Finish()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func read(file []byte) (objects map[Place]string, _ error) {
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	objects = map[Place]string{}
	return objects, r.Objects(func(p Place, from io.Reader) error {
		data, err := io.ReadAll(from)
		objects[p] = string(data)
		return err
	})
}

func isRefusal(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotABackup) || errors.Is(err, checkpoint.ErrNewer)
}

func TestAnyCutOrChangeIsRefusedOrHarmless(t *testing.T) {
	file := write(t, sampleCatalog(), sampleObjects)
	if got, err := read(file); err != nil || !maps.Equal(got, sampleObjects) {
		t.Fatal(got, err)
	}
	for at := range file {
		changed := bytes.Clone(file)
		changed[at] ^= 1
		for _, bad := range [][]byte{file[:at], changed} {
			// Only padding can be lost without harm.
			if got, err := read(bad); !isRefusal(err) && (err != nil || file[at] > ' ' || !maps.Equal(got, sampleObjects)) {
				t.Fatalf("at byte %d of %d: %v", at, len(bad), err)
			}
		}
	}
}

func TestAFileWithRightSumsAndWrongContentsIsRefused(t *testing.T) {
	for want, change := range map[string]func(*Catalog, map[Place]string){
		"it lacks":                     func(_ *Catalog, objects map[Place]string) { clear(objects) },
		`"objects/../x" does not`:      func(_ *Catalog, objects map[Place]string) { objects[Place{ID: "..", Name: "x"}] = "" },
		`"objects/other/x" does not`:   func(_ *Catalog, objects map[Place]string) { objects[Place{ID: "other", Name: "x"}] = "" },
		`the commit of "../a" is`:      func(c *Catalog, _ map[Place]string) { c.Definitions[0].Rows = "../a" },
		"catalog is in format version": func(c *Catalog, _ map[Place]string) { c.Cluster.Version++ },
		"a_rows is in format version":  func(c *Catalog, _ map[Place]string) { c.Commits["a_rows"] = "weir commit 99 0\n" },
	} {
		c, objects := sampleCatalog(), maps.Clone(sampleObjects)
		change(&c, objects)
		if _, err := read(write(t, c, objects)); !isRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(write(f, sampleCatalog(), sampleObjects))
	f.Fuzz(func(t *testing.T, file []byte) {
		objects, err := read(file)
		if err != nil && !isRefusal(err) {
			t.Fatal(err)
		}
		for p := range objects {
			if strings.Contains(p.Path(), ".") {
				t.Fatal(p)
			}
		}
	})
}
