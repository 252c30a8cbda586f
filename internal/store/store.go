// Package store owns where checkpoints live. It keeps named objects that are
// written once, and knows nothing of what is in them.
package store

import "io"

// Store is a flat set of objects. A name is never used twice.
type Store interface {
	// Create starts an object, which is durable once Close has returned nil.
	Create(name string) (io.WriteCloser, error)
	// Open returns an object to read. A missing one is fs.ErrNotExist, here or at its first use.
	Open(name string) (Object, error)
	// List returns the names of all objects, unfinished ones too.
	List() ([]string, error)
	// Delete removes an object, if there is one.
	Delete(name string) error
}

// Object is a stored object, open for reading.
type Object interface {
	io.ReaderAt
	io.Closer
	Size() (int64, error)
}

// Tree is a Store with further ones below it.
type Tree interface {
	Store
	// Sub returns the tree below with a name. It exists once it has an object.
	Sub(name string) Tree
	// Subs returns the names of the trees directly below.
	Subs() ([]string, error)
	// Clear deletes all objects, here and below.
	Clear() error
}
