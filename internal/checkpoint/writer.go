package checkpoint

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/weirstream/weir/internal/store"
)

// InlineBytes is the size up to which changes go to the leader, which writes those of
// all nodes as one object. Larger ones are worth an object of their own.
const InlineBytes = 64 << 10

// NewID returns a name that has never been used.
func NewID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

// Writer stores objects for one attempt. They count only once a commit lists them.
type Writer struct {
	store   store.Store
	prefix  string
	written int
}

// NewWriter returns a writer whose objects' names no other has.
func NewWriter(s store.Store, incarnation string, attempt uint64) *Writer {
	return &Writer{store: s, prefix: fmt.Sprintf("%s-%d-%s", incarnation, attempt, NewID())}
}

// Write stores the sections as one object.
func (w *Writer) Write(sections []Section) (Object, error) {
	object, err := writeObject(w.store, w.newName(), addAll(sections))
	for _, section := range sections {
		if len(section.Records) > 0 {
			object.Holds.add(section.Partition)
		}
	}
	return object, err
}

// smallSuffix ends the name of an object that a store may keep with its commit.
const smallSuffix = "-small"

// IsSmall reports whether an object was written by a Log for its next commit, within its SmallBytes.
func IsSmall(name string) bool { return strings.HasSuffix(name, smallSuffix) }

func (w *Writer) newName() string {
	w.written++
	return fmt.Sprintf("%s-%08d", w.prefix, w.written)
}

// AttemptOf returns the attempt that wrote an object, or 0 if its name does not say.
func AttemptOf(name string) uint64 {
	_, rest, _ := strings.Cut(name, "-")
	number, _, _ := strings.Cut(rest, "-")
	attempt, _ := strconv.ParseUint(number, 10, 64)
	return attempt
}
