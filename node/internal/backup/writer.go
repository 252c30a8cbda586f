package backup

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// Writer writes a backup. After an error, what it has written is a file that a Reader refuses.
type Writer struct {
	tar   *tar.Writer
	taken time.Time
	sums  []byte
}

// NewWriter writes all that comes before the objects.
func NewWriter(to io.Writer, c Catalog) (*Writer, error) {
	w := &Writer{tar: tar.NewWriter(to), taken: c.Taken}
	catalog, err := json.Marshal(c)
	if err != nil {
		return nil, err
	} else if len(catalog) > maxCatalogBytes {
		return nil, fmt.Errorf("the catalog and the commits take %d bytes, and the limit is %d GiB", len(catalog), maxCatalogBytes>>30)
	}
	if err := w.addBytes(versionEntry, fmt.Appendf(nil, versionLine, Version)); err != nil {
		return nil, err
	} else if err := w.addBytes(catalogEntry, catalog); err != nil {
		return nil, err
	}
	return w, w.addSums(catalogSumsEntry)
}

// Add has fill write an object of a size.
func (w *Writer) Add(p Place, size int64, fill func(io.Writer) error) error {
	return w.add(objectsPrefix+p.Path(), size, fill)
}

// Finish makes the file whole.
func (w *Writer) Finish() error {
	if err := w.addSums(objectSumsEntry); err != nil {
		return err
	}
	return w.tar.Close()
}

func (w *Writer) add(name string, size int64, fill func(io.Writer) error) error {
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.taken}); err != nil {
		return err
	}
	sum := sha256.New()
	err := fill(io.MultiWriter(w.tar, sum))
	w.sums = fmt.Appendf(w.sums, sumLine, sum.Sum(nil), name)
	return err
}

func (w *Writer) addBytes(name string, data []byte) error {
	return w.add(name, int64(len(data)), func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	})
}

func (w *Writer) addSums(name string) error {
	err := w.addBytes(name, w.sums)
	w.sums = nil
	return err
}
