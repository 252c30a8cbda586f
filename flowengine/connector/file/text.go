package file

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// content is the bytes of an open file or object.
type content interface {
	io.ReaderAt
	io.Closer
}

// EncodingName returns what Source.Encoding takes for a name that browsers know.
func EncodingName(name string) (string, error) {
	known, err := htmlindex.Get(name)
	if err != nil || known == unicode.UTF8 {
		return "", err
	}
	return htmlindex.Name(known)
}

// open makes s.text the file's text from an offset on. On failure, nothing is left open.
func (s *split) open(offset int64) error {
	if info, ok := s.info.(objectInfo); ok {
		bucket, err := s.bucket()
		if err != nil {
			return err
		}
		s.file = &object{bucket: bucket, entry: info.entry}
	} else if file, err := s.Files.open(s.name, os.O_RDONLY); err != nil {
		return err
	} else {
		s.file = file
	}
	err := s.checkUnchanged()
	if err == nil {
		err = s.seek(offset)
	}
	if err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

func (s *split) seek(offset int64) (err error) {
	s.carry = nil
	s.text, s.archive, err = s.textFrom(offset)
	return err
}

// textFrom returns the open file as UTF-8, and the archive that it is, if it is one.
func (s *split) textFrom(offset int64) (io.Reader, *archive, error) {
	raw, first := io.NewSectionReader(s.file, 0, s.at.Size), make([]byte, minRead)
	n, err := raw.ReadAt(first, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	a := openArchive(s.name, first[:min(n, 4)], raw)
	if a == nil && s.isUTF8(first[:n]) && !s.hasReturns(first[:n]) {
		return io.NewSectionReader(s.file, offset, s.at.Size-offset), nil, nil
	}
	text := &lazyText{split: s, raw: raw}
	if a != nil {
		text.raw = a
	}
	if _, err = io.CopyN(io.Discard, text, offset); errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s shrank while it was being read. %s", s.name, s.Files.startAfresh())
	}
	return text, a, err
}

// isUTF8 picks text that is left as it is: decoding would hide its faults, and add a copy to every row.
func (s *split) isUTF8(first []byte) bool {
	return s.Encoding == "" && (len(first) == 0 || first[0] < 0xfe)
}

// lazyText decodes bytes by their first, which it does not read until it is read itself.
type lazyText struct {
	split *split
	raw   io.Reader
	text  *bufio.Reader
	// returns says that lines end in a carriage return, which is read as a newline.
	returns bool
}

func (t *lazyText) Read(p []byte) (int, error) {
	if t.text == nil {
		buffered := bufio.NewReader(t.raw)
		first, err := buffered.Peek(1)
		if err != nil {
			return 0, err
		}
		var decoder transform.Transformer = transform.Nop
		if named, err := htmlindex.Get(t.split.Encoding); err == nil {
			decoder = named.NewDecoder()
		}
		if t.text = buffered; !t.split.isUTF8(first) {
			t.text = bufio.NewReader(transform.NewReader(buffered, unicode.BOMOverride(decoder)))
		}
		if first, err = t.text.Peek(minRead); err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		t.returns = t.split.hasReturns(first)
	}
	n, err := t.text.Read(p)
	if t.returns {
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	}
	return n, err
}

// hasReturns reports whether the first line of records ends in a carriage return alone, as Excel's may on a Mac.
func (s *split) hasReturns(first []byte) bool {
	end := bytes.IndexAny(first, "\r\n")
	return s.Framing != nil && end >= 0 && end+1 < len(first) && first[end] == '\r' && first[end+1] != '\n'
}

// checksum returns the size and sum of what the open file now has before the position.
func (s *split) checksum() (size int64, sum uint32, err error) {
	hash := crc32.NewIEEE()
	text, _, err := s.textFrom(0)
	if err == nil {
		size, err = io.Copy(hash, io.LimitReader(text, s.at.Offset))
	}
	return size, hash.Sum32(), err
}

// checkUnchanged fails unless the open file is the one that was listed, at most added to.
func (s *split) checkUnchanged() error {
	file, isLocal := s.file.(*os.File)
	if !isLocal {
		return nil // Each read of an object names its version.
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case !os.SameFile(info, s.info):
	case info.Size() < s.info.Size():
		return fmt.Errorf("%s shrank while it was being read. %s", s.name, s.Files.startAfresh())
	case info.Size() == s.info.Size() && info.ModTime().Equal(s.info.ModTime()):
		return nil
	default:
		if _, sum, err := s.checksum(); err != nil || sum == s.at.Sum {
			return err
		}
	}
	return fmt.Errorf("%s was replaced while it was being read. %s", s.name, s.Files.startAfresh())
}
