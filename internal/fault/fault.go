// Package fault tells the failures that may pass by themselves, such as a store or a
// node that is away, from those that need a person, such as a bad row.
package fault

import "errors"

type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

type lasting struct{ error }

func (l lasting) Unwrap() error { return l.error }

// Lasting marks an error as one that needs a person, wherever it is met.
func Lasting(err error) error { return lasting{err} }

// IsLasting reports whether an error has that mark.
func IsLasting(err error) bool {
	_, ok := errors.AsType[lasting](err)
	return ok
}

// Passing marks an error, if there is one and it is not lasting, as worth another attempt.
func Passing(err error) error {
	if err == nil || IsLasting(err) {
		return err
	}
	return passing{err}
}

// IsPassing reports whether an error has that mark.
func IsPassing(err error) bool {
	_, ok := errors.AsType[passing](err)
	return ok
}
