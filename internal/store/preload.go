package store

import (
	"bytes"
	"errors"
	"io"
)

// Preload returns an object of a known size for many reads. If each would be a request, it is
// fetched into memory by one. One that is cut short then fails where its bytes end.
func Preload(o Object, size int64) (Object, error) {
	if _, remote := o.(s3Object); !remote {
		return o, nil
	}
	data := make([]byte, size)
	n, err := o.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return InMemory(data[:n]), nil
}

// InMemory returns the object that has some bytes.
func InMemory(data []byte) Object { return memoryObject{bytes.NewReader(data)} }

type memoryObject struct{ *bytes.Reader }

func (o memoryObject) Size() (int64, error) { return o.Reader.Size(), nil }
func (memoryObject) Close() error           { return nil }
