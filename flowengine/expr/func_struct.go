package expr

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/internal/suggest"
)

func structFunctions() []function {
	return []function{
		{
			name: "struct_extract", usage: "s.name", summary: "A field of a struct; `struct_extract(s, 'name')` and `s['name']` are the same.",
			forms: []form{takes(bindField, aStruct, aText)},
		},
		{
			name: "named_struct", usage: "{'name': a, …}",
			summary: "A struct; `STRUCT(a AS name, …)`, `struct_pack(name := a, …)` and `named_struct('name', a, …)` are the same.",
			forms:   []form{takes(bindNamedStruct, aText, anything).orMore()},
		},
		{
			name: "row", usage: "ROW(a, …)", summary: "A struct with the fields `f1`, `f2` and so on, which converts to another by position.",
			forms: []form{takes(bindRow, anything).orMore()},
		},
	}
}

// Field returns one of a struct's.
func Field(of *Expr, name string) (*Expr, error) {
	hint := "only a struct or a window has fields"
	switch of.typ.Kind {
	case column.Struct:
		return Call("struct_extract", of, String(name))
	case column.JSON:
		hint = fmt.Sprintf("read a key of JSON with -> '%s', or as text with ->> '%[1]s'", name)
	case column.Array:
		hint = "pick an element first, as in a[1]." + name + ", or UNNEST the array"
	}
	return nil, &Error{Message: fmt.Sprintf("a value of type %s has no field %q", of.typ, name), Hint: hint, Code: sqlstate.DatatypeMismatch}
}

func bindField(b *binder, args []*Expr) *Expr {
	if !args[1].isKnown() {
		return b.fail("the name of a field must be a constant", "cast the struct to JSON, and use ->")
	}
	name, fields := string(args[1].value.Text(0)), args[0].typ.Fields()
	index := args[0].typ.FieldIndex(name)
	if index < 0 {
		var names []string
		for _, f := range fields {
			names = append(names, f.Name)
		}
		hint := suggest.Hint(name, names, fmt.Sprintf("its fields are %.300s", strings.Join(names, ", ")))
		return b.keep(nil, &Error{Message: fmt.Sprintf("this struct has no field %q", name), Hint: hint, Code: sqlstate.UndefinedColumn})
	}
	return unpacking(func(r row) []byte {
		packed := r.text(0)
		for i := range fields[:index] {
			packed = packed[fields[i].Type.PackedSize(packed):]
		}
		return packed
	}).apply(fields[index].Type, args[0])
}

// unpacking returns the kernel whose result is the packed value that find's begins with, or NULL if that is empty.
func unpacking(find func(r row) []byte) kernel {
	return eachRow(func(out *column.Vector, r row) error {
		if packed := find(r); len(packed) > 0 {
			out.Unpack(packed)
		} else {
			out.AppendNull()
		}
		return nil
	}).safeIf(true)
}

// pack appends an argument as an element or a field.
func (r row) pack(dst []byte, arg int) []byte {
	from := r.n.args[arg]
	return from.out.Pack(dst, r.i&from.mask)
}

// packed returns the step that makes an array or a struct of some values.
func (b *binder) packed(t column.Type, parts []*Expr) *Expr {
	if err := t.CheckSize(); err != nil {
		return b.fail(err.Error(), "keep the inner parts as JSON, with to_json")
	} else if t.Holds(column.Window) {
		return b.fail("an array or a struct cannot hold a window", windowHint)
	}
	return eachText(func(dst []byte, r row) []byte {
		for i := range r.n.args {
			dst = r.pack(dst, i)
		}
		return dst
	}).readingNulls().apply(t, parts...)
}

func bindNamedStruct(b *binder, args []*Expr) *Expr {
	var fields []column.Field
	var values []*Expr
	seen := map[string]bool{}
	for ; len(args) > 0; args = args[2:] {
		if len(args) == 1 || !args[0].isKnown() || args[0].typ != textType || len(args[0].value.Bytes) == 0 {
			return b.fail("each field needs a constant name and a value", "write {'a': 1, 'b': 2}")
		}
		name := string(args[0].value.Text(0))
		if seen[strings.ToLower(name)] {
			return b.fail(fmt.Sprintf("this struct has two fields named %q", name), "give each field its own name")
		}
		seen[strings.ToLower(name)] = true
		fields, values = append(fields, column.Field{Name: name, Type: args[1].typ}), append(values, args[1])
	}
	return b.packed(column.StructOf(fields), values)
}

func bindRow(b *binder, args []*Expr) *Expr {
	fields := make([]column.Field, len(args))
	for i, arg := range args {
		fields[i] = column.Field{Name: "f" + strconv.Itoa(i+1), Type: arg.typ}
	}
	return b.packed(column.StructOf(fields), args)
}
