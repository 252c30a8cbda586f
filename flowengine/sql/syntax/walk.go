package syntax

// Walk calls visit on e and then on each expression inside it, a call's filter
// after its arguments. Where visit returns false, Walk goes no deeper. A nil e is
// not visited.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	switch e := e.(type) {
	case *Field:
		Walk(e.Of, visit)
	case *Cast:
		Walk(e.Of, visit)
	case *Call:
		for _, arg := range e.Args {
			Walk(arg, visit)
		}
		Walk(e.Filter, visit)
	}
}
