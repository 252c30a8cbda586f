package expr

import (
	"github.com/weirstream/weir/flowengine/column"
)

func arrayFunctions() []function {
	return []function{
		{
			name: "array", aliases: []string{"list_value", "make_array"}, usage: "ARRAY[a, …]", summary: "An array; the word `ARRAY` may be left out.",
			forms: []form{takes(bindArray, anything).orOneFewer().orMore()},
		},
		{
			name: "[]", usage: "a[i]", summary: "An array's element, counted from 1, or NULL if there is none. Of JSON, it is `->`.",
			forms: []form{
				takes(bindElement(false), anArray.noLiteral(), anInteger), takes(calling("struct_extract"), aStruct, aText),
				takes(calling("->"), only(jsonType), aText), takes(calling("->"), only(jsonType), anInteger),
			},
		},
		{
			name: "[:]", usage: "a[from:to]", summary: "The elements from one position through another. Either may be left out.",
			forms: []form{takes(bindSlice(false), anArray, anInteger, anInteger)},
		},
		{
			name: "array_extract", aliases: []string{"list_extract", "element_at"}, usage: "array_extract(a, i)",
			summary: "`a[i]`, where -1 is the last element.", forms: []form{takes(bindElement(true), anArray, anInteger)},
		},
		{
			name: "array_slice", aliases: []string{"list_slice"}, usage: "array_slice(a, from, to)",
			summary: "`a[from:to]`, where -1 is the last element.", forms: []form{takes(bindSlice(true), anArray, anInteger, anInteger)},
		},
		{
			name: "cardinality", usage: "cardinality(a)", summary: "The number of elements. An inner array counts as one.",
			forms: []form{takes(bindCardinality, anArray)},
		},
		{
			name: "array_length", usage: "array_length(a[, 1])", summary: "`cardinality`; with the 1, an empty array gives NULL.",
			forms: []form{takes(bindArrayLength, anArray, anInteger).orOneFewer()},
		},
	}
}

// calling returns the rule that passes the arguments to another function.
func calling(name string) rule {
	return func(b *binder, args []*Expr) *Expr { return b.call(name, args...) }
}

// elements are those of an array, each packed.
type elements struct {
	typ    column.Type
	packed []byte
}

// elements returns those of an argument, which has none if it is NULL.
func (r row) elements(arg int) elements {
	if r.isNull(arg) {
		return elements{}
	}
	return elements{elementType(r.n.args[arg].expr), r.text(arg)}
}

func elementType(array *Expr) column.Type {
	element, _ := array.typ.Element()
	return element
}

func (e elements) all(yield func([]byte) bool) {
	for rest := e.packed; len(rest) > 0; {
		size := e.typ.PackedSize(rest)
		if !yield(rest[:size]) {
			return
		}
		rest = rest[size:]
	}
}

func (e elements) count() (n int64) {
	for range e.all {
		n++
	}
	return n
}

// after returns all but the first n.
func (e elements) after(n int64) elements {
	for ; n > 0 && len(e.packed) > 0; n-- {
		e.packed = e.packed[e.typ.PackedSize(e.packed):]
	}
	return e
}

// position counts a negative one back from the end, if it may.
func (e elements) position(i int64, fromEnd bool) int64 {
	if i < 0 && fromEnd {
		return i + e.count() + 1
	}
	return i
}

func isNullElement(packed []byte) bool { return packed[0] == column.PackedNull }

// asArray takes a NULL or a string literal for an array of some type, or else of texts.
func (b *binder) asArray(e *Expr, element column.Type) *Expr {
	switch {
	case !e.isPliable():
		return e
	case element.Kind == column.Null:
		return b.cast(e, textsType)
	default:
		return b.cast(e, column.ArrayOf(element))
	}
}

func (b *binder) anyArray(e *Expr) *Expr { return b.asArray(e, textType) }

func bindArray(b *binder, args []*Expr) *Expr {
	args, common := b.combine(args...)
	return b.packed(column.ArrayOf(common), args)
}

func bindElement(fromEnd bool) rule {
	return func(b *binder, args []*Expr) *Expr {
		array := b.anyArray(args[0])
		return unpacking(func(r row) []byte {
			e := r.elements(0)
			if i := e.position(r.int(1), fromEnd); i > 0 {
				return e.after(i - 1).packed
			}
			return nil
		}).apply(elementType(array), array, args[1])
	}
}

func bindSlice(fromEnd bool) rule {
	return func(b *binder, args []*Expr) *Expr {
		array := b.anyArray(args[0])
		return eachText(func(dst []byte, r row) []byte {
			e := r.elements(0)
			from, to := max(e.position(r.int(1), fromEnd), 1), max(e.position(r.int(2), fromEnd), 0)
			e = e.after(from - 1)
			return append(dst, e.packed[:len(e.packed)-len(e.after(to-from+1).packed)]...)
		}).apply(array.typ, array, args[1], args[2])
	}
}

func bindCardinality(b *binder, args []*Expr) *Expr {
	return each(func(r row) int64 { return r.elements(0).count() }).apply(intType, b.anyArray(args[0]))
}

func bindArrayLength(b *binder, args []*Expr) *Expr {
	switch count := b.call("cardinality", args[0]); {
	case len(args) == 1:
		return count
	case args[1].is(func(dimension int64) bool { return dimension == 1 }):
		return b.call("nullif", count, String("0"))
	default:
		return b.fail("the dimension must be the constant 1", "inner arrays may differ in length: write cardinality(a[1])")
	}
}
