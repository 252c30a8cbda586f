package column

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"weak"

	"github.com/weirstream/weir/internal/rawjson"
)

// Limits of arrays and structs.
const (
	// MaxNesting is how many may lie one inside another.
	MaxNesting = 32
	// MaxFields is how many fields a type may have, at all depths together.
	MaxFields = 10_000
)

// shape is what an array or a struct is made of. There is one for each spelling, so that types compare with ==.
type shape struct {
	spelling string
	// fields has one with no name for an array.
	fields []Field
	// keys has the name of each field as it begins a member in JSON.
	keys         []string
	depth, count int
}

var shapes = struct {
	sync.Mutex
	known map[string]weak.Pointer[shape]
}{known: map[string]weak.Pointer[shape]{}}

func nestedType(kind Kind, spelling string, fields []Field) Type {
	shapes.Lock()
	defer shapes.Unlock()
	s := shapes.known[spelling].Value()
	if s == nil {
		s = &shape{spelling: spelling, depth: 1}
		for _, f := range fields {
			s.fields = append(s.fields, Field{Name: f.Name, Type: f.Type})
			if kind == Struct {
				s.count, s.keys = s.count+1, append(s.keys, string(rawjson.AppendString(nil, f.Name))+":")
			}
			if inner := f.Type.shape; inner != nil {
				s.depth, s.count = max(s.depth, inner.depth+1), s.count+inner.count
			}
		}
		shapes.known[spelling] = weak.Make(s)
		runtime.AddCleanup(s, forgetShape, spelling)
	}
	return Type{Kind: kind, shape: s}
}

func forgetShape(spelling string) {
	shapes.Lock()
	defer shapes.Unlock()
	if shapes.known[spelling].Value() == nil {
		delete(shapes.known, spelling)
	}
}

// ArrayOf returns the type of arrays of element.
func ArrayOf(element Type) Type {
	return nestedType(Array, element.String()+"[]", []Field{{Type: element}})
}

var (
	plainName   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	leadingName = regexp.MustCompile(`^(?:\w+|"(?:[^"]|"")+") `)
	leadingType = regexp.MustCompile(`^[A-Z ]+(?:\([\d, ]+\))?`)
)

// QuoteField spells the name of a struct's field.
func QuoteField(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// StructOf returns the type of structs with at least one field. Any of them may be NULL.
func StructOf(fields []Field) Type {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = QuoteField(f.Name) + " " + f.Type.String()
	}
	return nestedType(Struct, "STRUCT("+strings.Join(parts, ", ")+")", fields)
}

// IsNested reports whether t is an array or a struct.
func (t Type) IsNested() bool { return t.shape != nil }

// Element returns the type of an array's elements, and whether t is an array.
func (t Type) Element() (Type, bool) {
	if t.Kind != Array {
		return Type{}, false
	}
	return t.shape.fields[0].Type, true
}

// Fields returns those of a struct, or nil. The caller must not change them.
func (t Type) Fields() []Field {
	if t.Kind != Struct {
		return nil
	}
	return t.shape.fields
}

// FieldIndex finds a struct's field by its name in any case, or returns -1.
func (t Type) FieldIndex(name string) int {
	for i, f := range t.Fields() {
		if strings.EqualFold(f.Name, name) {
			return i
		}
	}
	return -1
}

// Holds reports whether t, or any type inside it, is of a kind.
func (t Type) Holds(kind Kind) bool {
	if t.shape != nil {
		for _, f := range t.shape.fields {
			if f.Type.Holds(kind) {
				return true
			}
		}
	}
	return t.Kind == kind
}

// CheckSize says which limit a type is beyond, if any.
func (t Type) CheckSize() error {
	switch {
	case t.shape != nil && t.shape.depth > MaxNesting:
		return fmt.Errorf("arrays and structs nest more than %d deep", MaxNesting)
	case t.shape != nil && t.shape.count > MaxFields:
		return fmt.Errorf("this type has more than %d fields in all", MaxFields)
	}
	return nil
}

// cutType reads the type that text begins with, in which structs may nest so deep.
func cutType(text string, depth int) (t Type, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, "STRUCT("); ok && depth > 0 {
		t, rest, ok = cutFields(rest, depth-1)
	} else {
		scalar := leadingType.FindString(text)
		t, ok = parseScalarType(scalar)
		rest = text[len(scalar):]
	}
	for ; ok && strings.HasPrefix(rest, "[]"); rest = rest[len("[]"):] {
		ok = t.CheckSize() == nil
		t = ArrayOf(t)
	}
	return t, rest, ok
}

func cutFields(text string, depth int) (_ Type, rest string, ok bool) {
	var fields []Field
	for more := true; more; text, more = strings.CutPrefix(text, ", ") {
		name := leadingName.FindString(text)
		f := Field{Name: strings.TrimSuffix(name, " ")}
		if strings.HasPrefix(name, `"`) {
			f.Name = strings.ReplaceAll(f.Name[1:len(f.Name)-1], `""`, `"`)
		}
		if f.Type, text, ok = cutType(text[len(name):], depth); !ok || name == "" {
			return Type{}, "", false
		}
		fields = append(fields, f)
	}
	rest, ok = strings.CutPrefix(text, ")")
	return StructOf(fields), rest, ok
}
