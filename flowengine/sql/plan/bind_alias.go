package plan

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// MaxAliases bounds the aliases that one alias is built from, each use counted: a
// chain in which each uses the last twice would double in size at every link.
const MaxAliases = 100

func findAlias(items []item, name string) int {
	return slices.IndexFunc(items, func(it item) bool { return it.aliased && strings.EqualFold(it.name, name) })
}

func (it item) contains(n syntax.Node) bool {
	return it.at.From <= n.At().From && n.At().To <= it.at.To
}

// alias returns the item for a name that could not be bound as a column. A column
// that is merely ungrouped gives way only in HAVING or to the window: elsewhere,
// SUM(v) AS v would silently change what the next v means.
func (n *names) alias(ref *syntax.Ref) (index int, ok bool) {
	name := ref.Parts[0].Text
	index = findAlias(n.aliases, name)
	if index < 0 || n.aliases[index].contains(ref) {
		return 0, false
	}
	return index, len(n.input.find("", name)) != 1 || n.clause == "HAVING" || n.groups != nil && (n.clause == "QUALIFY" || n.clause == "OVER") || windowOnly(n.aliases[index].expr)
}

// expand binds an item in place of its alias. The item sees only the aliases before
// its own, so there are no cycles.
func (n *names) expand(index int, at syntax.Node) (*expr.Expr, error) {
	inner := *n
	if inner.aliases = n.aliases[:index]; n.expanded == nil {
		inner.expanded = new(int)
	}
	if *inner.expanded++; *inner.expanded > MaxAliases {
		return nil, n.script.Errorf(at, "compute the earlier ones in a subquery", "an alias is built from more than %d others", MaxAliases)
	}
	return inner.item(n.aliases[index])
}

// sources says what an expression is computed from, through any aliases.
type sources struct{ window, aggregate, column bool }

// derived returns the sources of each item of a select list.
func (n *names) derived(items []item) []sources {
	all := make([]sources, len(items))
	for i, it := range items {
		all[i] = n.sourcesOf(it.expr, all)
	}
	// Once more, for the items that use a later one's alias.
	for i, it := range items {
		all[i] = n.sourcesOf(it.expr, all)
	}
	return all
}

// sourcesOf returns those of an expression, given those of the select list.
func (n *names) sourcesOf(e syntax.Expr, items []sources) (from sources) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		switch e := e.(type) {
		case *syntax.Call:
			from.window, from.aggregate = from.window || isWindow(e), from.aggregate || isAggregate(e) || e.Over != nil
		case *syntax.Ref:
			of := sources{column: true}
			table, name, _ := n.input.split(e)
			if alias, ok := n.alias(e); ok && table == "" && n.input.find("", name.Text) == nil {
				of = items[alias]
			}
			from = sources{from.window || of.window, from.aggregate || of.aggregate, from.column || of.column}
		}
		return true
	})
	return from
}
