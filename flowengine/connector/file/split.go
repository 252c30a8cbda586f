package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	files Files
	name  string
	info  fs.FileInfo
	at    position

	file  *os.File  // nil while the split waits its turn
	text  io.Reader // the file as UTF-8, from the end of carry
	carry []byte    // what has been read past at.Offset
	reads int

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
	return max(s.at.Size-s.at.Offset, 0)
}

func (s *split) Close() error {
	if s.file == nil {
		return nil
	}
	file := s.file
	s.file, s.text, s.carry = nil, nil, nil
	return file.Close()
}

// open makes s.text the file's text from an offset on. On failure, nothing is left open.
func (s *split) open(offset int64) (err error) {
	if s.file, err = s.files.open(s.name, os.O_RDONLY); err != nil {
		return err
	}
	if err = s.checkUnchanged(); err == nil {
		s.text, err = s.textFrom(offset)
	}
	if err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

func (s *split) textFrom(offset int64) (io.Reader, error) {
	// UTF-8 is left as it is: decoding would hide its faults, and add a copy to every row.
	var first [1]byte
	if n, _ := s.file.ReadAt(first[:], 0); n == 0 || first[0] < 0xfe { // Reading on will meet any error again.
		return io.NewSectionReader(s.file, offset, s.at.Size-offset), nil
	}
	text := transform.NewReader(io.NewSectionReader(s.file, 0, s.at.Size), unicode.BOMOverride(transform.Nop))
	_, err := io.CopyN(io.Discard, text, offset)
	return text, err
}

// checksum returns the size and sum of what the open file now has before the position.
func (s *split) checksum() (size int64, sum uint32, err error) {
	hash := crc32.NewIEEE()
	text, err := s.textFrom(0)
	if err == nil {
		size, err = io.Copy(hash, io.LimitReader(text, s.at.Offset))
	}
	return size, hash.Sum32(), err
}

// checkUnchanged fails unless the open file is the one that was listed, at most added to.
func (s *split) checkUnchanged() error {
	info, err := s.file.Stat()
	switch {
	case err != nil:
		return err
	case !os.SameFile(info, s.info):
	case info.Size() < s.info.Size():
		return fmt.Errorf("%s shrank while it was being read. %s", s.name, s.files.startAfresh())
	case info.Size() == s.info.Size() && info.ModTime().Equal(s.info.ModTime()):
		return nil
	default:
		if _, sum, err := s.checksum(); err != nil || sum == s.at.Sum {
			return err
		}
	}
	return fmt.Errorf("%s was replaced while it was being read. %s", s.name, s.files.startAfresh())
}

func (s *split) Read(buf []byte, limit int, _ func()) (chunk connector.Chunk, err error) {
	// Other threads read on until they learn of a failure, and must not get past it.
	if s.failure == nil {
		chunk, s.failure = s.read(buf, limit)
	}
	return chunk, s.failure
}

func (s *split) read(buf []byte, limit int) (connector.Chunk, error) {
	if s.at.End {
		return connector.Chunk{Data: buf[:0], End: true}, nil
	}
	if s.file == nil {
		if err := s.open(s.at.Offset); err != nil {
			return connector.Chunk{}, err
		}
	}
	chunk, err := s.lines(append(buf[:0], s.carry...), limit)
	if err != nil {
		return connector.Chunk{}, err
	}
	chunk.End = s.at.End
	// Every file is read once for its first watermark, and there may be more files than descriptors.
	if s.reads++; chunk.End || s.reads == 1 {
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

// fill adds n bytes to buf, or fewer at the end of the file.
func (s *split) fill(buf []byte, n int) (_ []byte, end bool, err error) {
	buf = slices.Grow(buf, n)
	n, err = io.ReadFull(s.text, buf[len(buf):len(buf)+n])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		// This may not be the end that the file had, nor the file that was begun.
		end, err = true, s.checkUnchanged()
	}
	return buf[:len(buf)+n], end, err
}

// consume moves the position past buf[:cut], and keeps the rest for the next read.
func (s *split) consume(buf []byte, cut int, end bool) {
	s.at.Offset += int64(cut)
	s.at.Sum = crc32.Update(s.at.Sum, crc32.IEEETable, buf[:cut])
	s.at.End = end && cut == len(buf)
	s.carry = append(s.carry[:0], buf[cut:]...)
}
