// Package fault tells the failures that may pass by themselves, such as a store or a
// node that is away, from those that need a person, such as a bad row.
package fault

import "errors"

type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// Passing marks an error, if there is one, as worth another attempt.
func Passing(err error) error {
	if err == nil {
		return nil
	}
	return passing{err}
}

// IsPassing reports whether an error has that mark.
func IsPassing(err error) bool {
	_, ok := errors.AsType[passing](err)
	return ok
}
