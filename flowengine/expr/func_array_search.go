package expr

import (
	"bytes"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
)

func arraySearchFunctions() []function {
	holdsAll := bindShared(true)
	return []function{
		{
			name: "any of", usage: "x = ANY (a)",
			summary: "Whether a comparison, which may be any of the six, is true of some element. Otherwise a NULL on either side gives NULL.",
			forms:   []form{takes(bindQuantified(1), anything, aText, anArray)},
		},
		{
			name: "all of", usage: "x <> ALL (a)", summary: "Whether it is true of every element.",
			forms: []form{takes(bindQuantified(0), anything, aText, anArray)},
		},
		{
			name: "array_contains", aliases: []string{"list_contains", "array_has"}, usage: "array_contains(a, x)",
			summary: "Whether some element equals x.", forms: []form{takes(bindContains, anArray, anything)},
		},
		{
			name: "array_position", aliases: []string{"list_position"}, usage: "array_position(a, x)",
			summary: "The position of the first x, which may be NULL, or NULL if there is none.", forms: []form{takes(bindPosition, anArray, anything)},
		},
		{
			name: "@>", usage: "a @> b", summary: "Whether every element of the array b equals one of a's.",
			forms: []form{takes(holdsAll, anArray, anArray)},
		},
		{name: "<@", usage: "a <@ b", summary: "`b @> a`.", forms: []form{takes(holdsAll.swapped(), anArray, anArray)}},
		{
			name: "arrays_overlap", aliases: []string{"array_has_any", "list_has_any"}, usage: "arrays_overlap(a, b)",
			summary: "Whether some element of b equals one of a's.", forms: []form{takes(bindShared(false), anArray, anArray)},
		},
		{
			name: "array_min", aliases: []string{"list_min"}, usage: "array_min(a)", summary: "The least element that is not NULL.",
			forms: []form{takes(bindExtremeElement(-1), anArray)},
		},
		{
			name: "array_max", aliases: []string{"list_max"}, usage: "array_max(a)", summary: "The greatest element that is not NULL.",
			forms: []form{takes(bindExtremeElement(1), anArray)},
		},
	}
}

// withElement casts an array and a value so that the value has the type of its elements.
func (b *binder) withElement(array, value *Expr) (_, _ *Expr) {
	array = b.asArray(array, value.typ)
	sides, common := b.resolve("combine", Column(0, elementType(array)), value)
	if err := column.ArrayOf(common).CheckSize(); err != nil {
		b.fail(err.Error(), "keep the inner parts as JSON, with to_json")
	}
	return b.cast(array, column.ArrayOf(common)), b.cast(sides[1], common)
}

// arraysAlike casts arrays to their common type.
func (b *binder) arraysAlike(args []*Expr) ([]*Expr, column.Type) {
	if !slices.ContainsFunc(args, func(e *Expr) bool { return !e.isPliable() }) {
		return b.castAll(args, textsType), textsType
	}
	return b.combine(args...)
}

// sought returns an argument, packed. It is valid until the next call.
func (r row) sought(arg int) []byte {
	r.n.scratch = r.pack(r.n.scratch[:0], arg)
	return r.n.scratch
}

var comparisons = map[string]outcomes{"=": equal, "<>": less | greater, "<": less, "<=": less | equal, ">": greater, ">=": greater | equal}

// bindQuantified returns the rule whose result is decided by the first comparison that gives it.
func bindQuantified(deciding int64) rule {
	return func(b *binder, args []*Expr) *Expr {
		if !args[1].isKnown() {
			return b.fail("the comparison must be a constant", "write x = ANY (array)")
		}
		accepted := comparisons[string(args[1].value.Text(0))]
		array, value := b.withElement(args[2], args[0])
		if array.isKnown() && len(array.value.Bytes) > 0 && b.err == nil {
			if accepted == equal && deciding == 1 {
				return b.isAmong(value, array)
			} else if accepted == less|greater && deciding == 0 {
				return b.call("not", b.isAmong(value, array))
			}
		}
		ignored := 0
		if value.typ == intervalType {
			ignored = 8 // Its months, since its whole length comes first.
		}
		return each(func(r row) int64 {
			sought, unknown := r.sought(1), r.isNull(0)
			for element := range r.elements(0).all {
				if isNullElement(element) || r.isNull(1) {
					unknown = true
				} else if order := bytes.Compare(sought[:len(sought)-ignored], element[:len(element)-ignored]); int64(accepted>>(order+1))&1 == deciding {
					return deciding
				}
			}
			if unknown {
				r.setNull()
			}
			return 1 - deciding
		}).readingNulls().apply(boolType, array, value)
	}
}

// isAmong looks a value up among the elements of a constant.
func (b *binder) isAmong(value, array *Expr) *Expr {
	list, element := []*Expr{value}, column.NewVector(value.typ)
	for packed := array.value.Text(0); len(packed) > 0; element.Reset() {
		packed = element.Unpack(packed)
		list = append(list, Constant(element))
	}
	return b.call("in", list...)
}

// find returns the position in the first argument of the second, or 0.
func find(r row) (position int64) {
	sought := r.sought(1)
	for element := range r.elements(0).all {
		if position++; bytes.Equal(element, sought) {
			return position
		}
	}
	return 0
}

func bindContains(b *binder, args []*Expr) *Expr {
	array, value := b.withElement(args[0], args[1])
	return each(func(r row) int64 { return bit(find(r) > 0) }).apply(boolType, array, value)
}

func bindPosition(b *binder, args []*Expr) *Expr {
	array, value := b.withElement(args[0], args[1])
	return each(func(r row) int64 {
		position := find(r)
		if position == 0 {
			r.setNull()
		}
		return position
	}).readingNulls().apply(intType, array, value)
}

// listed returns the elements of the first argument. The list is valid until the next call.
func (r row) listed() [][]byte {
	list := memory[[][]byte](r.n)
	*list = (*list)[:0]
	for element := range r.elements(0).all {
		*list = append(*list, element)
	}
	return *list
}

// bindShared returns the rule that says whether the first array has all of the second's elements, or else any.
func bindShared(all bool) rule {
	return func(b *binder, args []*Expr) *Expr {
		args, _ = b.arraysAlike(args)
		return each(func(r row) int64 {
			sorted := r.listed()
			slices.SortFunc(sorted, bytes.Compare)
			for element := range r.elements(1).all {
				if _, found := slices.BinarySearchFunc(sorted, element, bytes.Compare); (found && !isNullElement(element)) != all {
					return bit(!all)
				}
			}
			return bit(all)
		}).apply(boolType, args...)
	}
}

func bindExtremeElement(beats int) rule {
	return func(b *binder, args []*Expr) *Expr {
		array := b.anyArray(args[0])
		return unpacking(func(r row) (winner []byte) {
			for element := range r.elements(0).all {
				if !isNullElement(element) && (winner == nil || bytes.Compare(element, winner) == beats) {
					winner = element
				}
			}
			return winner
		}).apply(elementType(array), array)
	}
}
