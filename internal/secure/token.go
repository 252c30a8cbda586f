// Package secure owns a cluster's tokens and certificates: what they allow, and how they
// are read and made. Each front end asks for them in its own protocol.
package secure

import (
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The limits of a token's length. The least keeps one from being guessed, also from gossip's packets.
const (
	MinToken = 16
	MaxToken = 1024
)

// Role is what a caller may do.
type Role int

// The roles, each of which may do what those before it may.
const (
	Stranger Role = iota
	Reader
	Writer
)

// The refusals that every front end gives.
var (
	ErrNoToken    = errors.New("this server needs a token")
	ErrWrongToken = errors.New("the token is not one that this server takes")
	ErrReadOnly   = errors.New("the token is read-only")
)

// Tokens are those that a server takes. There are several of a kind while one replaces another.
// With none, everybody is a Writer.
type Tokens struct{ Full, Read []string }

// ParseTokens returns those in a text, which has white space or commas between them. Its errors quote none.
func ParseTokens(text string) ([]string, error) {
	tokens := strings.Fields(strings.ReplaceAll(text, ",", " "))
	for _, token := range tokens {
		if strings.ContainsFunc(token, func(r rune) bool { return r < '!' || r > '~' }) {
			return nil, errors.New("a token may have only letters, digits and punctuation of ASCII")
		} else if len(token) < MinToken || len(token) > MaxToken {
			return nil, fmt.Errorf("a token must have from %d to %d characters, with no space or comma, and this has %d: weir secrets DIR makes good ones", MinToken, MaxToken, len(token))
		}
	}
	if len(tokens) == 0 {
		return nil, errors.New("there is no token in it")
	}
	return tokens, nil
}

// Check refuses tokens that would not do what they seem to.
func (t Tokens) Check() error {
	if t.Open() && len(t.Read) > 0 {
		return errors.New("a --read-token needs a --token too, since without one everybody may write")
	} else if slices.ContainsFunc(t.Read, func(token string) bool { return has(t.Full, token) }) {
		return errors.New("the --read-token is the same as the --token, so it would allow writes")
	}
	return nil
}

// Open reports whether no token is needed.
func (t Tokens) Open() bool { return len(t.Full) == 0 }

// Own returns the token that the server shows to others.
func (t Tokens) Own() string {
	if t.Open() {
		return ""
	}
	return t.Full[0]
}

// Role returns that of a caller who shows a token, or "". A Stranger comes with the reason.
func (t Tokens) Role(shown string) (Role, error) {
	switch {
	case t.Open() || has(t.Full, shown):
		return Writer, nil
	case has(t.Read, shown):
		return Reader, nil
	case shown == "":
		return Stranger, ErrNoToken
	default:
		return Stranger, ErrWrongToken
	}
}

func has(tokens []string, shown string) bool {
	return slices.ContainsFunc(tokens, func(token string) bool { return subtle.ConstantTimeCompare([]byte(token), []byte(shown)) == 1 })
}

// Bearer returns the token in the value of an Authorization header, or "".
func Bearer(header string) string {
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// GossipKeys returns an AES key for each full token, in their order.
func (t Tokens) GossipKeys() (keys [][]byte) {
	for _, token := range t.Full {
		key, _ := hkdf.Key(sha256.New, []byte(token), nil, "weir gossip", 32) // It fails only for far longer keys.
		keys = append(keys, key)
	}
	return keys
}

type readOnlyKey struct{}

// With returns the context of a call by someone who has a role.
func With(ctx context.Context, role Role) context.Context {
	if role == Writer {
		return ctx
	}
	return context.WithValue(ctx, readOnlyKey{}, true)
}

// ReadOnly reports whether a context is that of a call by someone who may not write.
func ReadOnly(ctx context.Context) bool { return ctx.Value(readOnlyKey{}) != nil }
