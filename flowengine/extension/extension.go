// Package extension owns the contract between Weir and what a user's binary adds to it:
// flows and SQL functions, with their types taken off. Package flowengine makes them, and
// the planner and the operators use them.
package extension

import (
	"fmt"
	"regexp"
	"strings"
)

// Part is a flow or a SQL function, as package flowengine makes them.
type Part interface {
	// AddTo registers the part, or says why Weir cannot run it.
	AddTo(*Set) error
}

// Set is all that one binary adds, by name in lower case. The zero Set is empty.
type Set struct {
	Flows     map[string]*Flow
	Functions map[string]*Function
}

// AddFlow registers a flow.
func (s *Set) AddFlow(name string, f *Flow) error { return add(&s.Flows, "flow", name, f) }

// AddFunction registers a function. Whether SQL has the name already is the planner's to say.
func (s *Set) AddFunction(name string, f *Function) error {
	return add(&s.Functions, "function", name, f)
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w{0,127}$`)

func add[T Flow | Function](to *map[string]*T, kind, name string, part *T) error {
	key := strings.ToLower(name)
	switch {
	case !plainName.MatchString(name):
		return fmt.Errorf("%q cannot be a %s's name in SQL: use up to 128 letters, digits and underscores, and begin with no digit", name, kind)
	case (*to)[key] != nil:
		return fmt.Errorf("two %ss are named %s: names ignore case, so rename one", kind, key)
	case *to == nil:
		*to = map[string]*T{}
	}
	(*to)[key] = part
	return nil
}
