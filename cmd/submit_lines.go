package cmd

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

const readBytes = 64 << 10

// copyLines hands whole lines to write, as UTF-8, as soon as it has read them. Of a
// line that is too long for a row it keeps only enough to be refused for that.
func copyLines(in io.Reader, write func(lines []byte) error) error {
	in = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	buffer := make([]byte, readBytes)
	var held []byte
	for {
		n, err := in.Read(buffer)
		fresh := buffer[:n]
		if end := bytes.LastIndexByte(fresh, '\n') + 1; end > 0 {
			held = append(held, fresh[:end]...)
			if err := write(held); err != nil {
				return err
			}
			held, fresh = held[:0], fresh[end:]
		}
		if len(held) <= weirv1.MaxRowBytes {
			held = append(held, fresh...)
		}
		if errors.Is(err, io.EOF) {
			return write(held)
		} else if err != nil {
			return fmt.Errorf("cannot read the rows: %w", err)
		}
	}
}
