package file

import (
	"bytes"
	"fmt"

	"github.com/weirstream/weir/flowengine/connector"
)

// readHead learns the layout from the start of the file, where s.text is, and goes on to the
// position. So a restore needs no stored layout. It returns a blank line for each of the head's
// that had not been read, which keeps the numbers of the lines right.
func (s *split) readHead() (blanks []byte, err error) {
	var buf []byte
	var size int
	var end bool
	for s.layout == nil {
		if end {
			s.hold(buf)
			s.consume(nil, 0, end)
			return nil, nil
		}
		if buf, end, err = s.fill(buf, max(len(buf), minRead)); err != nil {
			return nil, err
		}
		final := end && (!s.awaitsWriter() || s.at.Offset > 0) || len(buf) >= connector.MaxLine
		if s.layout, size, err = s.Framing.Head(buf, final); err != nil {
			return nil, fmt.Errorf("%s:%w", s.name, err)
		}
	}
	if s.at.Head = int64(size); s.at.Offset > s.at.Head {
		return nil, s.seek(s.at.Offset)
	}
	buf, size = buf[s.at.Offset:], size-int(s.at.Offset)
	s.consume(buf, size, end)
	return bytes.Repeat([]byte("\n"), bytes.Count(buf[:size], []byte("\n"))), nil
}

// records reads on from buf until it can cut whole records off it.
func (s *split) records(buf []byte, limit int) (_ connector.Chunk, err error) {
	for end := false; ; limit = min(limit+max(limit/2, 16), connector.MaxLine) {
		if len(buf) <= limit && !end {
			if buf, end, err = s.fill(buf, max(limit-len(buf), minRead)); err != nil {
				return connector.Chunk{}, err
			}
		}
		whole := end && len(buf) <= limit
		switch cut := s.layout.Cut(buf[:min(limit, len(buf))], whole && !s.awaitsWriter()); {
		case whole && cut < len(buf):
			s.hold(buf[cut:])
			s.consume(buf[:cut], cut, end)
			return connector.Chunk{Data: buf[:cut], Layout: s.layout}, nil
		case cut > 0 || whole:
			s.consume(buf, cut, end)
			return connector.Chunk{Data: buf[:cut], Layout: s.layout}, nil
		case limit >= connector.MaxLine:
			chunk, err := s.skipLine(buf, end)
			chunk.Layout = s.layout
			return chunk, err
		}
	}
}
