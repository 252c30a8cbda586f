package store

import (
	"path"
	"sync"
)

// Hold puts off deletions from a tree, for as long as someone copies it. The zero Hold puts off none.
type Hold struct {
	mu      sync.Mutex
	holding bool
	// only has the paths of the objects to keep, or is nil for all.
	only    map[string]bool
	waiting []func() error
}

// Over returns a tree whose deletions, there and below, the hold can put off.
func (h *Hold) Over(t Tree) Tree { return heldTree{Tree: t, hold: h} }

// Begin puts off all deletions until End.
func (h *Hold) Begin() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.holding, h.only = true, nil
}

// Narrow lets later deletions through, but for Clear and those of some objects, named with slashes from the top of the tree.
func (h *Hold) Narrow(paths map[string]bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.only = paths
}

// End makes the deletions that were put off, up to the first that fails.
func (h *Hold) End() error {
	h.mu.Lock()
	waiting := h.waiting
	h.holding, h.only, h.waiting = false, nil, nil
	h.mu.Unlock()
	for _, remove := range waiting {
		if err := remove(); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes the object at a path, or with none a whole tree, now or later.
func (h *Hold) remove(path string, remove func() error) error {
	h.mu.Lock()
	later := h.holding && (h.only == nil || path == "" || h.only[path])
	if later {
		h.waiting = append(h.waiting, remove)
	}
	if h.mu.Unlock(); later {
		return nil
	}
	return remove()
}

type heldTree struct {
	Tree
	hold *Hold
	path string
}

func (t heldTree) Sub(name string) Tree {
	return heldTree{t.Tree.Sub(name), t.hold, path.Join(t.path, name)}
}

func (t heldTree) Delete(name string) error {
	return t.hold.remove(path.Join(t.path, name), func() error { return t.Tree.Delete(name) })
}

func (t heldTree) Clear() error { return t.hold.remove("", t.Tree.Clear) }
