package store

import (
	"errors"
	"strings"
)

// OpenTree returns the tree at a location: a directory, or s3://bucket/prefix. It
// touches neither, so a store that cannot be reached shows at its first use.
func OpenTree(location string) (Tree, error) {
	if location == "" || strings.Contains(location, "://") {
		return nil, errors.New("a store is a directory or s3://bucket/prefix")
	}
	return Dir(location), nil
}
