package cmd

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirstream/weir/flowengine/format/jsonl"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

const readBytes = 64 << 10

// opening judges an input by its first line. Of a JSON array or a pretty-printed file, the
// odd line would pass for a row, and be doubled when the file is converted and sent again.
type opening struct {
	name   string
	lines  int
	passed bool
}

func (o *opening) check(lines []byte) error {
	for line := range bytes.Lines(lines) {
		if o.passed {
			break
		}
		decoded := jsonl.NewDecoder(nil, nil, jsonl.Options{}).Decode(line)
		if o.lines++; len(decoded.Bad) > 0 && decoded.Bad[0].Fatal {
			return fmt.Errorf("%s:%d: %s", o.name, o.lines, decoded.Bad[0].Reason)
		}
		o.passed = decoded.Len+len(decoded.Bad) > 0
	}
	return nil
}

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
