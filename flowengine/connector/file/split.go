package file

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"

	"github.com/weirstream/weir/flowengine/connector"
)

const (
	// minRead is the least that is worth a system call.
	minRead = 4 << 10
	// tooLongSample is how much of a line that is too long is shown.
	tooLongSample = 1 << 10
)

// split reads one file.
type split struct {
	Source
	name string
	info fs.FileInfo
	at   position

	file    content   // nil while the split waits its turn
	text    io.Reader // the file as UTF-8, from the end of carry
	carry   []byte    // what has been read past at.Offset
	archive *archive  // nil unless the open file is one
	layout  connector.Layout
	reads   int
	// stopped says that all but what is held has been read.
	stopped bool
	// unended is the last record of a file that is not growing, if that is left unread.
	unended []byte

	failure error
}

func (s *split) Name() string { return s.name }

func (s *split) Position() []byte {
	encoded, _ := json.Marshal(s.at) // Numbers always encode.
	return encoded
}

func (s *split) Remaining() int64 {
	if s.at.End {
		return 0
	}
	return max(s.at.Size-cmp.Or(s.at.Packed, s.at.Offset), 0)
}

func (s *split) Close() error {
	if s.file == nil {
		return nil
	}
	file := s.file
	s.file, s.text, s.carry, s.archive = nil, nil, nil, nil
	return file.Close()
}

func (s *split) Read(buf []byte, limit int, wake func()) (chunk connector.Chunk, err error) {
	// Other threads read on until they learn of a failure, and must not get past it.
	if s.failure != nil {
		return chunk, s.failure
	} else if !s.at.End && !s.stopped {
		chunk, err = s.read(buf, limit, wake)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && s.mayVanish(s.at):
		s.at, err = vanished, nil
	case errors.Is(err, errDamaged) && s.at.Growing:
		s.at.Held, s.stopped, err = true, true, nil
	}
	if s.at.End && s.unended != nil {
		chunk.Lost = s.leaveUnended()
	}
	if chunk.Data == nil {
		chunk.Data = buf[:0]
	}
	// A file with a record on its way holds the watermark, until a new attempt reads on.
	if chunk.End, chunk.Unsure = s.at.End, chunk.Unsure || s.stopped; s.at.End || s.stopped {
		err = errors.Join(err, s.Close())
	}
	s.failure = err
	return chunk, err
}

func (s *split) read(buf []byte, limit int, wake func()) (chunk connector.Chunk, err error) {
	start := s.at.Offset
	if s.Framing != nil && s.layout == nil {
		start = 0
	}
	if s.file == nil {
		if err := s.open(start); err != nil {
			return chunk, err
		}
	}
	if s.archive != nil && s.at.Packed <= 0 {
		if done, err := s.checkArchive(); err != nil {
			return chunk, err
		} else if !done {
			wake()
			return connector.Chunk{Unsure: true}, nil
		} else if err := s.seek(start); err != nil {
			return chunk, err
		}
	}
	if s.Framing != nil && s.layout == nil {
		if blanks, err := s.readHead(); err != nil || len(blanks) > 0 || s.at.End || s.stopped {
			return connector.Chunk{Data: append(buf[:0], blanks...), Layout: s.layout}, err
		}
	}
	if buf = append(buf[:0], s.carry...); s.layout != nil {
		chunk, err = s.records(buf, limit)
	} else {
		chunk, err = s.lines(buf, limit)
	}
	// Every file is read once for its first watermark, and there may be more files than descriptors.
	if s.reads++; s.reads == 1 && err == nil {
		err = s.Close()
	}
	return chunk, err
}

// lines reads on from buf until it can cut whole lines off it.
func (s *split) lines(buf []byte, limit int) (_ connector.Chunk, err error) {
	end := false
	if len(buf) < limit {
		if buf, end, err = s.fill(buf, max(limit-len(buf), minRead)); err != nil {
			return connector.Chunk{}, err
		}
	}
	searched := min(limit, len(buf))
	cut := bytes.LastIndexByte(buf[:searched], '\n') + 1
	if end && len(buf) <= limit {
		cut = len(buf)
	}
	for cut == 0 {
		newline := bytes.IndexByte(buf[searched:], '\n')
		if newline < 0 {
			newline = len(buf) - searched
		}
		if searched += newline; searched > connector.MaxLine {
			return s.skipLine(buf, end)
		}
		if searched < len(buf) || end {
			cut = min(searched+1, len(buf))
			break
		}
		if buf, end, err = s.fill(buf, max(len(buf)/2, minRead)); err != nil {
			return connector.Chunk{}, err
		}
		searched = min(searched, len(buf))
	}
	s.consume(buf, cut, end)
	return connector.Chunk{Data: buf[:cut]}, nil
}

// skipLine passes over the line with which buf begins, and returns its start.
func (s *split) skipLine(buf []byte, end bool) (_ connector.Chunk, err error) {
	sample := append(slices.Clone(buf[:tooLongSample]), '\n')
	for {
		cut := bytes.IndexByte(buf, '\n') + 1
		if cut > 0 {
			s.consume(buf, cut, end)
		} else {
			s.consume(buf, len(buf), end)
		}
		if cut > 0 || end {
			return connector.Chunk{Data: sample, TooLong: true}, nil
		}
		if buf, end, err = s.fill(buf[:0], 1<<20); err != nil {
			return connector.Chunk{}, err
		}
	}
}

// fill adds n bytes to buf, or fewer at the end of the file. There it takes off a line that may not be whole.
func (s *split) fill(buf []byte, n int) (_ []byte, end bool, err error) {
	buf = slices.Grow(buf, n)
	n, err = io.ReadFull(s.text, buf[len(buf):len(buf)+n])
	// Only ReadFull's own errors mean the end: one that wraps them is a broken connection's.
	if buf = buf[:len(buf)+n]; err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // As said above.
		// This may not be the end that the file had, nor the file that was begun.
		end, err = true, s.checkUnchanged()
	}
	if end {
		buf = s.withoutUnended(buf)
	}
	return buf, end, err
}

// consume moves the position past buf[:cut], and keeps the rest for the next read.
func (s *split) consume(buf []byte, cut int, end bool) {
	s.at.Offset += int64(cut)
	s.at.Sum = crc32.Update(s.at.Sum, crc32.IEEETable, buf[:cut])
	s.stopped = end && cut == len(buf) && s.at.Held
	if s.at.End = end && cut == len(buf) && !s.at.Held; cut > 0 {
		s.at.Unended = buf[cut-1] != '\n'
	}
	if s.archive != nil {
		s.at.Packed = max(s.at.Packed, s.archive.packed.bytes)
	}
	s.carry = append(s.carry[:0], buf[cut:]...)
}
