// Package sqlstate owns errors that have one of PostgreSQL's codes.
package sqlstate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Code is a SQLSTATE.
type Code string

// The codes, under PostgreSQL's names.
const (
	FeatureNotSupported        Code = "0A000"
	CardinalityViolation       Code = "21000"
	DataException              Code = "22000"
	StringDataRightTruncation  Code = "22001"
	NumericValueOutOfRange     Code = "22003"
	InvalidDatetimeFormat      Code = "22007"
	DivisionByZero             Code = "22012"
	InvalidRowCountInLimit     Code = "2201W"
	InvalidRowCountInOffset    Code = "2201X"
	CharacterNotInRepertoire   Code = "22021"
	InvalidParameterValue      Code = "22023"
	InvalidTextRepresentation  Code = "22P02"
	InvalidBinaryFormat        Code = "22P03"
	BadCopyFileFormat          Code = "22P04"
	NotNullViolation           Code = "23502"
	UniqueViolation            Code = "23505"
	CheckViolation             Code = "23514"
	InFailedTransaction        Code = "25P02"
	SerializationFailure       Code = "40001"
	StatementCompletionUnknown Code = "40003"
	SyntaxOrAccessViolation    Code = "42000"
	InsufficientPrivilege      Code = "42501"
	SyntaxError                Code = "42601"
	DuplicateColumn            Code = "42701"
	AmbiguousColumn            Code = "42702"
	UndefinedColumn            Code = "42703"
	UndefinedObject            Code = "42704"
	GroupingError              Code = "42803"
	DatatypeMismatch           Code = "42804"
	WrongObjectType            Code = "42809"
	UndefinedFunction          Code = "42883"
	UndefinedTable             Code = "42P01"
	UndefinedParameter         Code = "42P02"
	DuplicateTable             Code = "42P07"
	InvalidColumnReference     Code = "42P10"
	InvalidTableDefinition     Code = "42P16"
	InvalidObjectDefinition    Code = "42P17"
	OutOfMemory                Code = "53200"
	ProgramLimitExceeded       Code = "54000"
	QueryCanceled              Code = "57014"
	CannotConnectNow           Code = "57P03"
	SystemError                Code = "58000"
	InternalError              Code = "XX000"
)

// Error is one with a code. It holds only text, so it can cross between nodes.
type Error struct {
	Code    Code
	Message string
	// Detail and Hint may be empty.
	Detail, Hint string
}

// Errorf returns an Error with a message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	return strings.Join(slices.DeleteFunc([]string{e.Message, e.Detail, e.Hint}, func(line string) bool { return line == "" }), "\n  ")
}

// SQLState returns the code. Other errors may have this method too.
func (e *Error) SQLState() Code { return e.Code }

type coded interface {
	error
	SQLState() Code
}

// Of returns a copy of the Error in err, or else makes one with err's code or the one given.
func Of(err error, otherwise Code) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return new(*e)
	} else if e, ok := errors.AsType[coded](err); ok && e.SQLState() != "" {
		otherwise = e.SQLState()
	}
	return &Error{Code: otherwise, Message: err.Error()}
}
