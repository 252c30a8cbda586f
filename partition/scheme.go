package partition

import (
	"bytes"
	"sort"
)

// Kind is a way to pick a key's partition. Its values are stored.
type Kind string

// The kinds.
const (
	ByHash  Kind = "hash"
	ByRange Kind = "range"
	ByList  Kind = "list"
)

// Scheme says how a table's keys are divided.
type Scheme struct {
	Kind Kind
	// Keys has an entry for each partition. For a range that is its upper bound,
	// which it excludes; the bounds rise, and the last may be missing. For a list
	// it is the values; the one partition with none takes all that are not listed.
	Keys [][][]byte
}

// Hashed returns the scheme of count partitions by hash.
func Hashed(count int) Scheme { return Scheme{Kind: ByHash, Keys: make([][][]byte, count)} }

// Len returns the number of partitions.
func (s Scheme) Len() int { return len(s.Keys) }

// Locator returns the function that finds an encoded key's partition, if it has one.
func (s Scheme) Locator() func(key []byte) (ID, bool) {
	switch s.Kind {
	case ByRange:
		return func(key []byte) (ID, bool) {
			id := sort.Search(s.Len(), func(i int) bool { return len(s.Keys[i]) == 0 || bytes.Compare(key, s.Keys[i][0]) < 0 })
			return ID(id), id < s.Len()
		}
	case ByList:
		return s.listLocator()
	default:
		return func(key []byte) (ID, bool) { return locate(Hash(key), s.Len()), true }
	}
}

func (s Scheme) listLocator() func(key []byte) (ID, bool) {
	listed, rest, hasRest := map[string]ID{}, ID(0), false
	for id, keys := range s.Keys {
		if len(keys) == 0 {
			rest, hasRest = ID(id), true
		}
		for _, key := range keys {
			listed[string(key)] = ID(id)
		}
	}
	return func(key []byte) (ID, bool) {
		if id, ok := listed[string(key)]; ok {
			return id, true
		}
		return rest, hasRest
	}
}
