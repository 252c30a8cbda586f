package file

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
)

// emptyFile is the longest text that an editor saves for a file with nothing in it.
// Unrelated files begin with that, so it tells nothing of where one came from.
const emptyFile = "\ufeff\r\n"

// goneFile is one that was read to its end, and is no longer under its name.
type goneFile struct {
	name string
	at   position
}

// recentlyGone is with how many of the files that changed last a watched one is compared. The
// files that have gone add up for ever, and among all of them some checksum would match by chance.
const recentlyGone = 100

// suspects returns what gives the files that a new one may be, in the order of their offsets.
func (s Source) suspects(gone []goneFile) func(position) []goneFile {
	byOffset := func(a, b goneFile) int { return cmp.Compare(a.at.Offset, b.at.Offset) }
	gone = slices.DeleteFunc(gone, func(old goneFile) bool { return old.at.Offset <= max(old.at.Head, int64(len(emptyFile))) })
	if s.Watch == 0 {
		slices.SortStableFunc(gone, byOffset)
		return func(position) []goneFile { return gone }
	}
	// A rename keeps these.
	stamp := func(at position) position { return position{Size: at.Size, Modified: at.Modified, Tag: at.Tag} }
	twins := map[position]goneFile{}
	for _, old := range gone {
		twins[stamp(old.at)] = old
	}
	gone = slices.DeleteFunc(gone, func(old goneFile) bool { return old.at.Tag != "" }) // An object does not grow.
	slices.SortStableFunc(gone, func(a, b goneFile) int { return cmp.Compare(b.at.Modified, a.at.Modified) })
	gone = gone[:min(len(gone), recentlyGone)]
	slices.SortStableFunc(gone, byOffset)
	return func(at position) []goneFile {
		if twin, ok := twins[stamp(at)]; ok {
			return []goneFile{twin}
		}
		return gone
	}
}

// checkNotRenamed refuses a new file that begins with all the text of one that has
// gone, since its rows would be read twice. It reads the file at most once.
func (s *split) checkNotRenamed(gone []goneFile) (err error) {
	if len(gone) == 0 {
		return nil
	}
	defer func() {
		// Reading the file meets these again, and knows whether they are errors.
		if errors.Is(err, errDamaged) || errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		err = errors.Join(err, s.Close())
	}()
	if err := s.open(0); err != nil {
		return err
	}
	hash, buf, read := crc32.NewIEEE(), make([]byte, 32<<10), int64(0)
	for _, old := range gone {
		n, err := io.CopyBuffer(hash, io.LimitReader(s.text, old.at.Offset-read), buf)
		if read += n; err != nil || read < old.at.Offset {
			return err
		}
		if hash.Sum32() == old.at.Sum {
			return fmt.Errorf("%s looks like %s under a new name: it begins with the same %d bytes, whose rows have been read. "+
				"Give it back its name, or move it out of the table's 'path'. If its rows really are new, put a blank line before them",
				s.name, old.name, read)
		}
	}
	return nil
}
