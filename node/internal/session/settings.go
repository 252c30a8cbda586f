package session

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
	front "github.com/weirstream/weir/router/session"
)

// scope is how long a setting keeps a value.
type scope int

const (
	forGood scope = iota
	unlessRolledBack
	untilBlockEnds
)

// settings are a session's. Names are in lower case.
type settings struct {
	// values has those that are not as known has them, and first those that the client began with.
	values, first map[string]string
	// onRollback and onCommit have the values that the end of the block brings back.
	onRollback, onCommit map[string]string
	report               func(name, value string)

	// These follow values, so that no statement need look them up.
	timeout, maxStaleness time.Duration
	readOnly              bool
	lastStaleness         time.Duration
}

func (s *settings) begin(client front.Client) error {
	s.values, s.onRollback, s.onCommit = map[string]string{}, map[string]string{}, map[string]string{}
	if err := s.setAll(client.Settings); err != nil {
		return err
	}
	s.values["session_authorization"] = client.User
	if s.first, s.report = maps.Clone(s.values), client.Report; s.report != nil {
		for name, k := range known {
			if k.reportAs != "" {
				s.report(k.reportAs, s.get(name))
			}
		}
	}
	return s.setAll(client.Resumed)
}

func (s *settings) setAll(values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := s.set(name, values[name], forGood); err != nil {
			return err
		}
	}
	return nil
}

// Changed implements front.Session.
func (s *settings) Changed() map[string]string {
	changed := maps.Clone(s.values)
	maps.Copy(changed, s.onCommit)
	maps.DeleteFunc(changed, func(name, value string) bool { return value == s.first[name] })
	return changed
}

func (s *settings) get(name string) string {
	if value, ok := s.values[name]; ok && value != "" {
		return value
	}
	switch name {
	case "last_staleness":
		return spellDuration(s.lastStaleness)
	case blockReadOnly:
		return s.get(defaultReadOnly)
	default:
		return known[name].initial
	}
}

func find(name string) (setting, error) {
	k, ok := known[name]
	if !ok {
		e := sqlstate.Errorf(sqlstate.UndefinedObject, "unrecognized configuration parameter %.100q", name)
		e.Hint = suggest.Hint(name, slices.Sorted(maps.Keys(known)), "SHOW ALL lists those that Weir has")
		return k, e
	}
	return k, nil
}

func (s *settings) set(name, given string, until scope) error {
	k, err := find(name)
	if err != nil {
		return err
	} else if k.accept == nil {
		return sqlstate.Errorf(cantChangeSetting, "parameter %q cannot be changed", name)
	}
	value, ok := k.accept(given)
	if !ok {
		e := sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid value for parameter %q: %.100q", name, given)
		e.Hint = k.hint
		return e
	}
	s.change(name, value, until)
	return nil
}

// reset returns a setting, or with no name each, to its first value.
func (s *settings) reset(name string, until scope) error {
	if name != "" {
		_, err := find(name)
		if err == nil {
			s.change(name, s.first[name], until)
		}
		return err
	}
	for name := range s.values {
		s.change(name, s.first[name], until)
	}
	return nil
}

func (s *settings) change(name, value string, until scope) {
	if _, noted := s.onRollback[name]; until != forGood && !noted {
		s.onRollback[name] = s.values[name]
	}
	if _, noted := s.onCommit[name]; until != untilBlockEnds {
		delete(s.onCommit, name)
	} else if !noted {
		s.onCommit[name] = s.values[name]
	}
	before := s.get(name)
	s.values[name] = value
	if as := known[name].reportAs; as != "" && s.report != nil && s.get(name) != before {
		s.report(as, s.get(name))
	}
	s.timeout, _ = parseDuration(s.get("statement_timeout"))
	s.maxStaleness, _ = parseDuration(s.get("max_staleness"))
	s.readOnly = s.get(blockReadOnly) == "on"
}

// settle ends a transaction block.
func (s *settings) settle(rollback bool) {
	back := s.onCommit
	if rollback {
		back = s.onRollback
	}
	for name, value := range back {
		s.change(name, value, forGood)
	}
	clear(s.onRollback)
	clear(s.onCommit)
}

// show gives a setting, or with no name all.
func (s *settings) show(name string, out front.Output) error {
	if name == "" {
		var rows [][]string
		for _, name := range slices.Sorted(maps.Keys(known)) {
			rows = append(rows, []string{name, s.get(name)})
		}
		return showTexts(out, []string{"name", "setting"}, rows)
	}
	value, err := s.lookUp(name)
	if err != nil {
		return err
	}
	return showTexts(out, []string{name}, [][]string{{value}})
}

func (s *settings) lookUp(name string) (string, error) {
	name = strings.ToLower(name)
	_, err := find(name)
	return s.get(name), err
}
