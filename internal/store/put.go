package store

import (
	"errors"
	"io"
)

// Put stores all that a reader has as an object. After a failure, a directory may have a
// part of it. S3 has none, since there it could replace a whole object of that name.
func Put(s Store, name string, from io.Reader) error {
	object, err := s.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(object, from)
	if upload, ok := object.(*s3Writer); ok && err != nil && upload.err == nil {
		return upload.abandon(err)
	} else if ok && err != nil {
		return err
	}
	return errors.Join(err, object.Close())
}
