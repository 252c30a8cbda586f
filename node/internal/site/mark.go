package site

import (
	"fmt"
	"strconv"
	"strings"
)

// markPrefix begins the names of empty objects, whose numbers are marks that etcd has had.
const markPrefix = "mark-"

// MarkName returns the name of a mark's object.
func MarkName(mark uint64) string { return fmt.Sprint(markPrefix, mark) }

// StoredMarks returns the marks that the store has, and the greatest.
func (s *Site) StoredMarks() (marks []uint64, greatest uint64, _ error) {
	names, err := s.Store.List()
	for _, name := range names {
		digits, is := strings.CutPrefix(name, markPrefix)
		if mark, err := strconv.ParseUint(digits, 10, 64); is && err == nil {
			marks, greatest = append(marks, mark), max(greatest, mark)
		}
	}
	return marks, greatest, err
}
