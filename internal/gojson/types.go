package gojson

import (
	"cmp"
	"encoding"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

var (
	marshalers   = []reflect.Type{reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.MarshalerTo](), reflect.TypeFor[encoding.TextMarshaler]()}
	unmarshalers = []reflect.Type{reflect.TypeFor[json.Unmarshaler](), reflect.TypeFor[json.UnmarshalerFrom](), reflect.TypeFor[encoding.TextUnmarshaler]()}
)

// SpellsItself reports whether a type has a method that writes it.
func SpellsItself(t reflect.Type) bool {
	return slices.ContainsFunc(marshalers, reflect.PointerTo(t).Implements)
}

// Pointee returns what a type points to, or else the type.
func Pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// IsRow reports whether a type's fields are the columns of its row. Any other is in a Cell.
func IsRow(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 && !SpellsItself(t)
}

// Field is a member of a struct's JSON.
type Field struct {
	Name string
	Type reflect.Type
	// OmitEmpty says that its tag has that option.
	OmitEmpty bool
}

// Fields returns those of a struct and of the structs that it embeds, or names one that JSON would leave out.
func Fields(t reflect.Type) (fields []Field, _ error) {
	return appendFields(nil, t, nil)
}

func appendFields(fields []Field, t reflect.Type, outer []reflect.Type) (_ []Field, err error) {
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		inner := Pointee(f.Type)
		switch {
		case tag == "-":
			return nil, fmt.Errorf(`the field %s of %v is tagged json:"-"`, f.Name, t)
		case f.Anonymous && name == "" && inner.Kind() == reflect.Struct && (f.IsExported() || inner == f.Type):
			if slices.Contains(outer, inner) {
				return nil, fmt.Errorf("%v embeds itself", inner)
			} else if fields, err = appendFields(fields, inner, append(outer, t)); err != nil {
				return nil, err
			}
			continue
		case !f.IsExported():
			return nil, fmt.Errorf("the field %s of %v is not exported: export it, or give the type MarshalJSON and UnmarshalJSON", f.Name, t)
		}
		name = cmp.Or(name, f.Name)
		if slices.ContainsFunc(fields, func(other Field) bool { return other.Name == name }) {
			return nil, fmt.Errorf("%v has a second field that JSON calls %q", t, name)
		}
		fields = append(fields, Field{name, f.Type, strings.Contains(options, "omitempty")})
	}
	return fields, nil
}

// Describe spells all of a type that its JSON depends on, or says why a value of it would not
// come back from JSON whole.
func Describe(t reflect.Type) (string, error) { return describe(t, false) }

// DescribeHeld is Describe for a value that code goes on working with, once it has come back.
func DescribeHeld(t reflect.Type) (string, error) { return describe(t, true) }

func describe(t reflect.Type, held bool) (string, error) {
	d := describer{seen: map[reflect.Type]bool{}, held: held}
	if err := d.add(t); err != nil {
		return "", err
	}
	// What is left are mistakes in tags and keys, which the library finds in any value.
	_, err := json.Marshal(reflect.New(t).Interface(), Exact)
	return d.text.String(), err
}

type describer struct {
	text strings.Builder
	seen map[reflect.Type]bool
	held bool
}

func (d *describer) add(t reflect.Type) error {
	fmt.Fprintf(&d.text, "%v:%v ", t, t.Kind())
	if d.seen[t] {
		return nil
	}
	if d.seen[t] = true; SpellsItself(t) {
		return checkOwnSpelling(t)
	}
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return fmt.Errorf("%v is a %v, which cannot be stored", t, t.Kind())
	case reflect.Map:
		if k := t.Key().Kind(); !SpellsItself(t.Key()) && slices.Contains([]reflect.Kind{reflect.Struct, reflect.Array, reflect.Pointer, reflect.Bool}, k) {
			return fmt.Errorf("the keys of %v are neither strings nor numbers", t)
		}
		return cmp.Or(CheckKey(t.Key()), d.add(t.Key()), d.add(t.Elem()))
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return d.add(t.Elem())
	case reflect.Struct:
		return d.addFields(t)
	default:
		return nil
	}
}

func (d *describer) addFields(t reflect.Type) error {
	fields, err := Fields(t)
	for _, f := range fields {
		fmt.Fprintf(&d.text, "%q ", f.Name)
		if d.held && f.OmitEmpty && f.Type.Kind() == reflect.Map {
			return fmt.Errorf("the map %s of %v would come back nil whenever it is empty: tag it omitzero, and not omitempty", f.Name, t)
		} else if err := d.add(f.Type); err != nil {
			return fmt.Errorf("in the field %s of %v: %w", f.Name, t, err)
		}
	}
	return err
}

func checkOwnSpelling(t reflect.Type) error {
	if !slices.ContainsFunc(unmarshalers, reflect.PointerTo(t).Implements) {
		return fmt.Errorf("%v has a method that marshals it, and none that unmarshals it", t)
	}
	if t.Kind() != reflect.Struct || t.NumField() == 1 {
		return nil
	}
	for f := range t.Fields() {
		if f.Anonymous && SpellsItself(Pointee(f.Type)) {
			return fmt.Errorf("%v embeds %v, whose marshalling would leave its other fields out", t, f.Type)
		}
	}
	return nil
}

// CheckKey refuses a type whose values would not equal themselves, once they had come back.
func CheckKey(t reflect.Type) error {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return errors.New("a time.Time as a key would not equal itself after a checkpoint: use its Unix seconds")
	case t.PkgPath() == "unique":
		return nil
	case t.Kind() == reflect.Pointer:
		return fmt.Errorf("a %v as a key would not equal itself after a checkpoint: use what it points to", t)
	case t.Kind() == reflect.Array:
		return CheckKey(t.Elem())
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			if err := CheckKey(f.Type); err != nil {
				return err
			}
		}
	}
	return nil
}
