package expr

import (
	"bytes"
	"slices"
)

func arrayEditFunctions() []function {
	reordered := func(order func(list [][]byte)) []form {
		return []form{takes(editing(func(dst []byte, r row) []byte {
			list := r.listed()
			order(list)
			for _, element := range list {
				dst = append(dst, element...)
			}
			return dst
		}), anArray)}
	}
	return []function{
		{
			name: "array_cat", aliases: []string{"array_concat", "list_concat"}, usage: "array_cat(a, b, …)",
			summary: "The elements of all the arrays that are not NULL, or NULL if all are.", forms: []form{takes(bindArrayCat, anArray, anArray).orMore()},
		},
		{
			name: "array_append", aliases: []string{"list_append"}, usage: "array_append(a, x)",
			summary: "a with x at its end. A NULL array counts as empty.", forms: []form{takes(bindAddition(true), anArray, anything)},
		},
		{
			name: "array_prepend", aliases: []string{"list_prepend"}, usage: "array_prepend(x, a)",
			summary: "a with x at its start.", forms: []form{takes(bindAddition(false).swapped(), anything, anArray)},
		},
		{
			name: "array_remove", usage: "array_remove(a, x)", summary: "a without any x, which may be NULL.",
			forms: []form{takes(bindRemoval, anArray, anything)},
		},
		{
			name: "array_distinct", aliases: []string{"list_distinct"}, usage: "array_distinct(a)",
			summary: "The first of each set of equal elements, less the NULLs.", forms: []form{takes(editing(appendDistinct), anArray)},
		},
		{
			name: "array_sort", aliases: []string{"list_sort"}, usage: "array_sort(a)", summary: "The elements in rising order, with NULLs last.",
			forms: reordered(func(list [][]byte) { slices.SortFunc(list, bytes.Compare) }),
		},
		{
			name: "array_reverse", aliases: []string{"list_reverse"}, usage: "array_reverse(a)", summary: "The elements in reverse order.",
			forms: reordered(slices.Reverse),
		},
	}
}

// editing returns the rule for a function of one array that gives another.
func editing(edit func(dst []byte, r row) []byte) rule {
	return func(b *binder, args []*Expr) *Expr {
		array := b.anyArray(args[0])
		return eachText(edit).apply(array.typ, array)
	}
}

// arrayJoins returns the forms of || for arrays. As in PostgreSQL, a string literal beside one is an array.
func arrayJoins() []form {
	join := func(b *binder, args []*Expr) *Expr {
		switch left, right := args[0], args[1]; {
		case left.isPliable() || right.isPliable() || depthOf(left) == depthOf(right):
			return bindArrayCat(b, args)
		case depthOf(left) > depthOf(right):
			return b.call("array_append", args...)
		default:
			return b.call("array_prepend", args...)
		}
	}
	return []form{takes(join, anArray.noLiteral(), anything), takes(join, anything, anArray.noLiteral())}
}

// depthOf counts the arrays that lie directly one inside another.
func depthOf(e *Expr) (depth int) {
	for t, ok := e.typ.Element(); ok; t, ok = t.Element() {
		depth++
	}
	return depth
}

func bindArrayCat(b *binder, args []*Expr) *Expr {
	args, common := b.arraysAlike(args)
	return eachText(func(dst []byte, r row) []byte {
		allNull := true
		for i := range r.n.args {
			dst, allNull = append(dst, r.elements(i).packed...), allNull && r.isNull(i)
		}
		if allNull {
			r.setNull()
		}
		return dst
	}).readingNulls().apply(common, args...)
}

func bindAddition(atEnd bool) rule {
	return func(b *binder, args []*Expr) *Expr {
		array, value := b.withElement(args[0], args[1])
		return eachText(func(dst []byte, r row) []byte {
			if atEnd {
				return r.pack(append(dst, r.elements(0).packed...), 1)
			}
			return append(r.pack(dst, 1), r.elements(0).packed...)
		}).readingNulls().apply(array.typ, array, value)
	}
}

func bindRemoval(b *binder, args []*Expr) *Expr {
	array, value := b.withElement(args[0], args[1])
	return eachText(func(dst []byte, r row) []byte {
		r.n.inherit(r.i, 0)
		unwanted := r.sought(1)
		for element := range r.elements(0).all {
			if !bytes.Equal(element, unwanted) {
				dst = append(dst, element...)
			}
		}
		return dst
	}).readingNulls().apply(array.typ, array, value)
}

func appendDistinct(dst []byte, r row) []byte {
	// The elements share the array's memory, so an earlier one has the greater capacity.
	byPosition := func(a, b []byte) int { return cap(b) - cap(a) }
	list := r.listed()
	slices.SortStableFunc(list, bytes.Compare)
	list = slices.DeleteFunc(slices.CompactFunc(list, bytes.Equal), isNullElement)
	slices.SortFunc(list, byPosition)
	for _, element := range list {
		dst = append(dst, element...)
	}
	return dst
}
