package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/internal/store/s3test"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, location string) store.Tree {
	t.Helper()
	tree, err := store.OpenTree(location)
	must(t, err)
	return tree
}

func put(s store.Store, name string, data []byte) error {
	w, err := s.Create(name)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(data, 100_003) {
		if _, err := w.Write(piece); err != nil {
			return errors.Join(err, w.Close())
		}
	}
	return w.Close()
}

func size(s store.Store, name string) (int64, error) {
	object, err := s.Open(name)
	if err != nil {
		return 0, err
	}
	n, err := object.Size()
	return n, errors.Join(err, object.Close())
}

func wantNames(t *testing.T, list func() ([]string, error), want ...string) {
	t.Helper()
	if got, err := list(); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %d names %.20q, %v; want %d: %.20q", len(got), got, err, len(want), want)
	}
}

func wantError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) || errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want an error that says %q, is no missing object and has no secret", err, says)
	}
}

func TestDirKeepsTheContract(t *testing.T) { testContract(t, open(t, t.TempDir())) }

func TestS3KeepsTheContract(t *testing.T) {
	server := s3test.Start(t)
	server.Setenv(t)
	testContract(t, open(t, server.Location("some/prefix")))

	t.Run("missing bucket", func(t *testing.T) {
		tree := open(t, "s3://absent")
		_, err := size(tree, "a")
		wantError(t, err, "there is no bucket absent")
		_, err = tree.List()
		wantError(t, err, "there is no bucket absent")
	})
	t.Run("wrong key", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
		wantError(t, put(open(t, server.Location("")), "a", nil), "the credentials were refused")
	})
}

func testContract(t *testing.T, root store.Tree) {
	data := make([]byte, 65<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)

	for _, n := range []int{0, 1, 5000, 32 << 20, len(data)} {
		t.Run(fmt.Sprint(n, " bytes"), func(t *testing.T) {
			tree, name := root.Sub("sizes"), fmt.Sprint("é +", n)
			must(t, put(tree, name, data[:n]))
			if got, err := size(tree, name); got != int64(n) || err != nil {
				t.Fatalf("the size is %d, %v", got, err)
			}
			object, err := tree.Open(name)
			must(t, err)
			defer func() { must(t, object.Close()) }()
			for _, read := range [][2]int{{0, n}, {0, 1}, {n / 2, 10}, {max(n-3, 0), 10}, {n, 1}, {n + 7, 1}} {
				from, p := read[0], make([]byte, read[1])
				want, wantErr := data[min(from, n):min(from+len(p), n)], error(nil)
				if len(want) < len(p) {
					wantErr = io.EOF
				}
				if got, err := object.ReadAt(p, int64(from)); !errors.Is(err, wantErr) || !bytes.Equal(p[:got], want) {
					t.Errorf("%d bytes at %d: got %d, %v", len(p), from, got, err)
				}
			}
		})
	}
	t.Run("missing", func(t *testing.T) {
		tree := root.Sub("nothing")
		if _, err := size(tree, "a"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
		wantNames(t, tree.List)
		wantNames(t, tree.Subs)
		must(t, tree.Delete("a"))
		must(t, tree.Clear())
	})
	t.Run("tree", func(t *testing.T) {
		tree := root.Sub("tree")
		for _, s := range []store.Tree{tree, tree.Sub("a"), tree.Sub("a").Sub("deep"), tree.Sub("ab")} {
			must(t, put(s, "x", data[:1]))
		}
		wantNames(t, tree.List, "x")
		wantNames(t, tree.Subs, "a", "ab")
		must(t, tree.Sub("a").Clear())
		wantNames(t, tree.Sub("a").List)
		wantNames(t, tree.Sub("a").Sub("deep").List)
		wantNames(t, tree.Sub("ab").List, "x")
		must(t, tree.Delete("x"))
		wantNames(t, tree.List)
	})
	t.Run("more than a page", func(t *testing.T) {
		tree := root.Sub("many")
		var names []string
		for i := range 1010 {
			names = append(names, fmt.Sprintf("%04d", i))
			must(t, put(tree, names[i], nil))
		}
		wantNames(t, tree.List, names...)
		must(t, tree.Clear())
		wantNames(t, tree.List)
	})
	t.Run("unfinished", func(t *testing.T) {
		tree := root.Sub("unfinished")
		w, err := tree.Create("a")
		must(t, err)
		_, err = w.Write(data[:33<<20])
		must(t, err)
		wantNames(t, tree.List, "a")
		must(t, tree.Delete("a"))
		wantNames(t, tree.List)
		_ = w.Close() // Whether this fails is the store's choice.
	})
}
