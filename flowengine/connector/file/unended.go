package file

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"
)

// A last line with no newline is all of a row, or as much as its writer has written so far. In a
// watched file it is held while the file grows. After that it is read if it is known to be whole,
// and else the file ends before it, to go on from there if it ever grows.

// isGrowing reports whether a file's writer may not have finished. An object appears whole.
func (s Source) isGrowing(info fs.FileInfo) bool {
	return s.Watch > 0 && time.Since(info.ModTime()).Abs() < s.Settle
}

// withoutUnended takes the last line off the end of a file, if that may not be whole.
func (s *split) withoutUnended(buf []byte) []byte {
	whole := bytes.LastIndexByte(buf, '\n') + 1
	if whole == len(buf) || !s.at.Growing && s.isWhole(buf[whole:]) {
		return buf
	}
	s.unended = nil
	s.hold(buf[whole:])
	return buf[:whole]
}

// isWhole reports whether to read the last line of a file that is not growing. No start of a JSON
// object is valid, and an archive has its own end, but the start of a row of CSV looks like any other.
func (s *split) isWhole(line []byte) bool {
	if s.Watch == 0 || s.ReadUnended || s.archive != nil || s.at.Tag != "" {
		return true
	}
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	return len(line) == 0 || s.Framing == nil && jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// hold leaves some text unread, which comes just before any that is left already.
func (s *split) hold(text []byte) {
	if s.at.Growing {
		s.at.Held = true
	} else {
		s.unended = slices.Concat(text, s.unended)
	}
}

// awaitsWriter reports whether more may follow the file's last whole line.
func (s *split) awaitsWriter() bool { return s.at.Growing || s.unended != nil }

// leaveUnended returns the reason for which the file has ended before its last line.
func (s *split) leaveUnended() string {
	text := s.unended
	s.at.Left, s.unended = true, nil
	return fmt.Sprintf("its last line has no line break, and may not be whole. It is read once it has one, or with 'watch.unended' = 'read': %.1000q", text)
}

// checkLastLine refuses a file that has been added to in the middle of a line that was read.
func (s *split) checkLastLine() error {
	text, _, err := s.textFrom(s.at.Offset)
	var next [1]byte
	if err == nil {
		_, err = io.ReadFull(text, next[:])
	}
	if errors.Is(err, io.EOF) || next[0] == '\n' || next[0] == '\r' {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("%s has grown in the middle of its last line, which had been read as whole. If it was, put a line break after the first %d bytes. Else: %s",
		s.name, s.at.Offset, s.Files.startAfresh())
}
