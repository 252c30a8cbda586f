package flowengine

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/internal/gojson"
	"github.com/weirstream/weir/partition/usercode"
)

// AddTo registers the flow with a cluster's binary, which cmd.Main does. It refuses a flow
// whose state would not survive a checkpoint.
func (f *Flow[In, Out]) AddTo(set *extension.Set) error {
	e := f.engine
	hosted := &extension.Flow{Take: f.take, Fits: e.fits, Workers: max(e.queueSize/2, e.workers)}
	var err error
	if hosted.Shape, err = e.shape(reflect.TypeFor[In](), reflect.TypeFor[Out]()); err == nil {
		hosted.Results, err = columnsOf(reflect.TypeFor[Out]())
	}
	if in := gojson.Pointee(reflect.TypeFor[In]()); in.Kind() != reflect.Map {
		hosted.Takes, _ = columnsOf(in) // Fields that SQL cannot tell apart are only for offers.
	}
	if err != nil {
		return fmt.Errorf("flow %q cannot run on a cluster: %w", e.name, err)
	}
	hosted.Blocks = e.names(func(s *step) bool { return s.gate != nil })
	hosted.Steps = e.names(func(s *step) bool {
		_, err := gojson.Describe(s.port.takes())
		return err == nil
	})
	return set.AddFlow(e.name, hosted)
}

// shape checks all that a checkpoint would hold, and returns a hash of it.
func (e *engine) shape(in, out reflect.Type) (uint64, error) {
	hash := xxhash.New()
	add := func(what string, t reflect.Type, describe func(reflect.Type) (string, error)) error {
		text, err := describe(t)
		if err != nil {
			return fmt.Errorf("%s %v, which would not survive a checkpoint: %w", what, t, err)
		}
		_, err = fmt.Fprintln(hash, what, text)
		return err
	}
	if err := add("it takes", in, gojson.Describe); err != nil {
		return 0, err
	} else if err := add("it gives", out, gojson.Describe); err != nil {
		return 0, err
	}
	for _, s := range e.steps {
		if s.stored != nil && !s.named {
			return 0, fmt.Errorf("step %q holds records, which are saved under its name: give it one with Named", s.name)
		}
		for _, t := range s.stored {
			if err := add(fmt.Sprintf("step %q (%s) holds", s.name, s.place()), t, gojson.DescribeHeld); err != nil {
				return 0, err
			}
		}
		if s.key != nil {
			if err := gojson.CheckKey(s.key); err != nil {
				return 0, fmt.Errorf("step %q: %w", s.name, err)
			}
		}
	}
	return hash.Sum64(), nil
}

// place says what a step is, and in which forks.
func (s *step) place() string {
	if fork := s.region.fork; fork != nil {
		return fmt.Sprintf("a %s in fork %d of %q", s.kind, s.region.branch+1, fork.name)
	}
	return "a " + string(s.kind)
}

// columnsOf returns the columns of a table whose rows are values of a type.
func columnsOf(t reflect.Type) (columns []usercode.Column, _ error) {
	if !gojson.IsRow(t) {
		return []usercode.Column{{Name: "value", Type: sqlType(t)}}, nil
	}
	fields, err := gojson.Fields(t)
	for _, f := range fields {
		if slices.ContainsFunc(columns, func(c usercode.Column) bool { return strings.EqualFold(c.Name, f.Name) }) {
			return nil, fmt.Errorf("%v has two fields that SQL would call %q, since it ignores case", t, f.Name)
		}
		columns = append(columns, usercode.Column{Name: f.Name, Type: sqlType(f.Type)})
	}
	return columns, err
}

// sqlType returns VARCHAR, which takes any JSON as its text, for all that SQL has no type for.
func sqlType(t reflect.Type) string {
	switch t = gojson.Pointee(t); {
	case t == reflect.TypeFor[time.Time]():
		return "TIMESTAMP"
	case gojson.SpellsItself(t):
		return "VARCHAR"
	}
	switch t.Kind() {
	case reflect.Bool:
		return "BOOLEAN"
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64, reflect.Uint8, reflect.Uint16, reflect.Uint32:
		return "BIGINT"
	case reflect.Uint, reflect.Uint64, reflect.Uintptr:
		return "DECIMAL(20, 0)"
	case reflect.Float32, reflect.Float64:
		return "DOUBLE"
	default:
		return "VARCHAR"
	}
}
