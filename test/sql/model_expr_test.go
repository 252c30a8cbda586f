package sql_test

import (
	"fmt"
	"unicode/utf8"
)

// expression is SQL with what it means.
type expression struct {
	sql  string
	kind kind
	of   func(row) value
}

func (r relation) field(i int) expression {
	return expression{r.fields[i].name, r.fields[i].kind, func(row row) value { return row.values[i] }}
}

// column picks a field of a kind. Every relation has an integer and a text.
func (m *model) column(r relation, of kind) expression {
	var found []expression
	for i, f := range r.fields {
		if f.kind == of {
			found = append(found, r.field(i))
		}
	}
	return pick(m, found...)
}

func constant(v value) expression {
	sql := "(" + v.json() + ")"
	if v.kind == text {
		sql = "'" + v.s + "'"
	}
	return expression{sql, v.kind, func(row) value { return v }}
}

// lenient is a function that sees NULLs. The format has a %s for each argument.
func lenient(format string, result kind, f func(args []value) value, args ...expression) expression {
	var spelt []any
	for _, arg := range args {
		spelt = append(spelt, arg.sql)
	}
	return expression{fmt.Sprintf(format, spelt...), result, func(row row) value { return f(evaluate(args, row)) }}
}

// strict is a function of two arguments that is NULL if either is.
func strict(format string, result kind, f func(a, b value) value, a, b expression) expression {
	return lenient(format, result, func(args []value) value {
		if args[0].kind == null || args[1].kind == null {
			return value{}
		}
		return f(args[0], args[1])
	}, a, b)
}

func evaluate(list []expression, row row) (values []value) {
	for _, e := range list {
		values = append(values, e.of(row))
	}
	return values
}

func coalesce(a, b expression) expression {
	return lenient("COALESCE(%s, %s)", a.kind, func(args []value) value {
		if args[0].kind == null {
			return args[1]
		}
		return args[0]
	}, a, b)
}

func equal(a, b expression) expression {
	return strict("%s = %s", boolean, func(a, b value) value { return truth(a == b) }, a, b)
}

// remainder's format must guard it from a divisor of zero.
func remainder(format string, a, b expression) expression {
	return strict(format, integer, func(a, b value) value {
		if b.n == 0 {
			return value{}
		}
		return intValue(a.n % b.n)
	}, a, b)
}

// connective is AND if false is decisive, and OR if true is.
func connective(format string, decisive bool, a, b expression) expression {
	return lenient(format, boolean, func(args []value) value {
		if args[0] == truth(decisive) || args[1] == truth(!decisive) {
			return args[0]
		}
		return args[1]
	}, a, b)
}

func and(a, b expression) expression { return connective("%s AND %s", false, a, b) }

func bound(name string, w expression) expression {
	return lenient("%s."+name, timestamp, func(args []value) value {
		if args[0].kind == null {
			return value{}
		}
		return value{kind: timestamp, n: map[string]int64{"start": args[0].n, "end": args[0].end}[name]}
	}, w)
}

// scalar makes an integer or a text.
func (m *model) scalar(r relation, of kind, depth int) expression {
	if depth == 0 || m.oneIn(2) {
		return m.column(r, of)
	}
	a, b := m.scalar(r, of, depth-1), m.operand(r, of, depth-1)
	switch choice := m.IntN(6); {
	case choice == 0:
		return coalesce(a, b)
	case choice == 1:
		return lenient("CASE WHEN %s THEN %s ELSE %s END", of, func(args []value) value {
			if args[0] == truth(true) {
				return args[1]
			}
			return args[2]
		}, m.condition(r, depth-1), a, b)
	case of == text:
		return strict("(%s || %s)", text, func(a, b value) value { return value{kind: text, s: a.s + b.s} }, a, b)
	case choice == 2:
		return strict("(%s + %s)", integer, func(a, b value) value { return intValue(a.n + b.n) }, a, b)
	case choice == 3:
		return strict("(LENGTH(%s) - %s)", integer, func(s, b value) value {
			return intValue(int64(utf8.RuneCountInString(s.s)) - b.n)
		}, m.column(r, text), b)
	default:
		return remainder("CASE WHEN %[2]s <> 0 THEN %[1]s %% %[2]s END", a, b)
	}
}

// operand is a scalar or a constant.
func (m *model) operand(r relation, of kind, depth int) expression {
	switch {
	case m.oneIn(2):
		return m.scalar(r, of, depth)
	case of == text:
		return constant(m.word())
	default:
		return constant(intValue(m.Int64N(5) - 1))
	}
}

// condition makes one that is true more often than not, so that rows are left.
func (m *model) condition(r relation, depth int) expression {
	of := pick(m, integer, integer, text)
	a, b := m.scalar(r, of, depth), m.operand(r, of, depth)
	switch choice := m.IntN(9); {
	case choice == 0 && depth > 0:
		return and(m.condition(r, depth-1), m.condition(r, depth-1))
	case choice <= 2 && depth > 0:
		return connective("(%s OR %s)", true, m.condition(r, depth-1), m.condition(r, depth-1))
	case choice == 3 && of == integer:
		nonzero := strict("%s <> %s", boolean, func(a, b value) value { return truth(a != b) }, b, constant(intValue(0)))
		small := strict("%s < %s", boolean, func(a, b value) value { return truth(a.n < b.n) }, remainder("%s %% %s", a, b), constant(intValue(2)))
		return and(nonzero, small)
	case choice == 4:
		return lenient("(%s IS NOT NULL)", boolean, func(args []value) value { return truth(args[0].kind != null) }, a)
	case choice == 5:
		return lenient("(%s IS DISTINCT FROM %s)", boolean, func(args []value) value { return truth(args[0] != args[1]) }, a, b)
	case choice == 6:
		return strict("NOT (%s = %s)", boolean, func(a, b value) value { return truth(a != b) }, a, b)
	default:
		return strict("%s >= %s", boolean, func(a, b value) value { return truth(a.compare(b) >= 0) }, a, b)
	}
}
