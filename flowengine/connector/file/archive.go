package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// MaxWindow is the most memory that a zstd file may ask its reader for, as in the zstd command.
const MaxWindow = 128 << 20

// Compression is a way to compress files.
type Compression struct {
	suffix string
	// begins reports whether a file's first four bytes are this kind's.
	begins func(first []byte) bool
	reader func(io.Reader) (io.Reader, error)
	writer func() compressor
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// Compressions has them by name. With a concurrency of one, zstd starts no goroutine.
var Compressions = map[string]*Compression{
	"gzip": {
		suffix: ".gz",
		begins: func(first []byte) bool { return bytes.HasPrefix(first, []byte("\x1f\x8b")) },
		reader: func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		writer: func() compressor { return gzip.NewWriter(nil) },
	},
	"zstd": {
		suffix: ".zst",
		begins: func(first []byte) bool {
			return string(first) == "\x28\xb5\x2f\xfd" || len(first) == 4 && first[0]>>4 == 5 && string(first[1:]) == "\x2a\x4d\x18" // A frame, or one to skip.
		},
		reader: func(r io.Reader) (io.Reader, error) {
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(MaxWindow))
		},
		writer: func() compressor {
			w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(2<<20)) // The options are valid.
			return w
		},
	},
}

var errDamaged = errors.New("cut short or damaged")

// archive is the text of a compressed file. Its failures never pass for the end of that.
type archive struct {
	name, kind string
	packed     counted
	text       io.Reader
}

// counted tells a failure to read from a fault in what was read.
type counted struct {
	from    io.Reader
	bytes   int64
	failure error
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	if c.bytes += int64(n); err != nil && !errors.Is(err, io.EOF) {
		c.failure = err
	}
	return n, err
}

// openArchive returns nil for a file that is not compressed.
func openArchive(name string, first []byte, packed io.Reader) *archive {
	for kind, c := range Compressions {
		if c.begins(first) {
			return &archive{name: name, kind: kind, packed: counted{from: packed}}
		}
	}
	return nil
}

func (a *archive) Read(p []byte) (n int, err error) {
	if a.text == nil {
		text, err := Compressions[a.kind].reader(&a.packed)
		if err != nil {
			return 0, a.explain(err)
		}
		a.text = text
	}
	if n, err = a.text.Read(p); err != nil && !errors.Is(err, io.EOF) {
		err = a.explain(err)
	}
	return n, err
}

func (a *archive) explain(cause error) error {
	switch {
	case a.packed.failure != nil:
		return a.packed.failure
	case errors.Is(cause, zstd.ErrWindowSizeExceeded), errors.Is(cause, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("%s needs a window of over %d MiB: compress it again without --long", a.name, MaxWindow>>20)
	}
	return fmt.Errorf("%s is %w, as a %s file (%s): replace it with a whole copy, or move it out of the table's 'path'", a.name, errDamaged, a.kind, cause.Error())
}

// checkStep is how much of an archive's text one Read checks, so that barriers do not wait long.
const checkStep = 16 << 20

// checkArchive reads on towards the end of an archive, before any of its rows are handed over:
// its checksum comes last, and rows that have been published cannot be taken back.
func (s *split) checkArchive() (done bool, err error) {
	s.at.Packed = unchecked
	if _, err := io.CopyN(io.Discard, s.archive, checkStep); !errors.Is(err, io.EOF) {
		return false, err
	}
	s.at.Packed = 1
	return true, nil
}
