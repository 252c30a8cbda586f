package file

import (
	"bufio"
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
	raw, first := io.NewSectionReader(s.file, 0, s.at.Size), make([]byte, 4)
	n, err := raw.ReadAt(first, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	a := openArchive(s.name, first[:n], raw)
	if a == nil && s.isUTF8(first[:n]) {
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
	split     *split
	raw, text io.Reader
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
			t.text = transform.NewReader(buffered, unicode.BOMOverride(decoder))
		}
	}
	return t.text.Read(p)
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
