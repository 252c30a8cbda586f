package store

import (
	"errors"
	"strings"
)

// OpenTree returns the tree at a location: a directory, or s3://bucket/prefix. It
// touches neither, so a store that cannot be reached shows at its first use.
//
// An S3 location may end in ?endpoint=URL&region=NAME, which override what AWS's
// environment variables say. It never holds a secret, and no error repeats one that does.
func OpenTree(location string) (Tree, error) {
	switch {
	case IsS3(location):
		tree, err := openS3(location)
		if err != nil {
			return nil, err
		}
		return tree, nil
	case strings.Contains(location, "://") || location == "":
		return nil, errors.New("a store is a directory or s3://bucket/prefix; for a service other than AWS, add ?endpoint=URL")
	default:
		return Dir(location), nil
	}
}
