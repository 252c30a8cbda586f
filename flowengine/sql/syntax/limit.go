package syntax

// Limits on a statement's shape, which let every pass over its tree recurse.
// Lists, CASE arms and chains of AND or OR are flat, and have no limit.
const (
	// MaxDepth is how deeply parentheses, subqueries, calls, CASE and prefix
	// operators may nest.
	MaxDepth = 200
	// MaxHeight is how many queries, joins and expressions may lie on a path down
	// the tree. It bounds chains such as a + b + c, which grow tall with no nesting.
	MaxHeight = 2000
)

// MaxParams is the greatest number of a parameter, as in PostgreSQL's protocol.
const MaxParams = 65535

// nested parses something one level deeper than the token that opens it.
func (p *parser) nested(opener Span, parse func()) {
	if p.depth == MaxDepth {
		p.failf(opener, "name the inner parts in a WITH clause", "this is nested more than %d levels deep", MaxDepth)
		return
	}
	p.depth++
	parse()
	p.depth--
}

// checkHeight fails if the tree under n is taller than room. The parser builds
// chains in loops, so this is the first pass that could exhaust the stack.
func (p *parser) checkHeight(n Node, room int) {
	if n == nil || p.err != nil {
		return
	}
	if room == 0 {
		p.failf(n, "split it into parts with parentheses or a WITH clause",
			"this chain of operators or joins is more than %d long", MaxHeight)
		return
	}
	check := func(child Node) { p.checkHeight(child, room-1) }
	switch n := n.(type) {
	case *Query:
		for _, cte := range n.With {
			check(cte.Query)
		}
		for _, branch := range n.Union {
			check(branch)
		}
		for _, item := range n.Items {
			check(item.Expr)
		}
		check(n.From)
		check(n.Where)
		for _, key := range n.GroupBy {
			check(key)
		}
		check(n.Having)
		check(n.Qualify)
		for _, key := range n.OrderBy {
			check(key.Expr)
		}
		check(n.Limit)
		check(n.Offset)
	case *Subquery:
		check(n.Query)
	case *Join:
		check(n.Left)
		check(n.Right)
		check(n.On)
		check(n.Time)
	case *Unnest:
		check(n.Of)
	case Expr:
		eachPart(n, func(part Expr) { check(part) })
	}
}
