package expr

import (
	"fmt"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

// param is what a function takes in one position. NULL and string literals suit any.
type param struct {
	name    string
	accepts func(column.Type) bool
	// to is the type that arguments are cast to, unless keepsType is set. Then it
	// is only the type for a NULL or a string literal.
	to        column.Type
	keepsType bool
	// typed refuses NULL and string literals, and so leaves them to later forms.
	typed bool
}

var (
	anything    = param{name: "any type", accepts: func(column.Type) bool { return true }, keepsType: true}
	aNumber     = param{name: "number", accepts: column.Type.IsNumber, to: intType, keepsType: true}
	exactNumber = param{name: "exact number", accepts: isExact, to: intType, keepsType: true}
	anyInteger  = param{name: "integer", accepts: column.Type.IsInteger, to: intType, keepsType: true}
	anInteger   = param{name: "integer", accepts: isWhole, to: bigintType}
	aDouble     = param{name: "number", accepts: column.Type.IsNumber, to: doubleType}
	aTimestamp  = param{name: "TIMESTAMP", accepts: isInstant, to: timestampType}
	aBoolean    = only(boolType)
	aText       = only(textType)
	aDate       = only(dateType)
	anInterval  = only(intervalType)
	aTime       = only(timeType)
	someBytes   = only(bytesType)
	someTexts   = only(textsType)
	someJSON    = param{name: "JSON", accepts: func(t column.Type) bool { return t == jsonType || t == textType }, to: jsonType}
	anArray     = param{name: "array", accepts: isArray, keepsType: true}
	aStruct     = param{name: "STRUCT", accepts: func(t column.Type) bool { return t.Kind == column.Struct }, keepsType: true, typed: true}
)

func only(t column.Type) param {
	return param{name: t.String(), accepts: func(other column.Type) bool { return other == t }, to: t}
}

func (p param) noLiteral() param {
	p.typed = true
	return p
}

func isArray(t column.Type) bool { return t.Kind == column.Array }
func isWhole(t column.Type) bool { return isExact(t) && t.Scale == 0 }

func (p param) convert(b *binder, arg *Expr) *Expr {
	switch {
	case p.keepsType && (!arg.isPliable() || p.to.Kind == column.Null):
		return arg
	case p.keepsType && arg.untyped:
		if arg = b.literalBeside(arg, p.to); !p.accepts(arg.typ) {
			return b.fail(fmt.Sprintf("%s is no %s", arg.Format(nil), p.name), "write the number with no exponent")
		}
		return arg
	default:
		return b.cast(arg, p.to)
	}
}

func (f form) param(i int) param { return f.params[min(i, len(f.params)-1)] }

func (f form) allows(count int) bool {
	return count >= len(f.params)-f.optional && (count <= len(f.params) || f.variadic)
}

// misfits returns the positions of the arguments that do not suit their parameters.
func (f form) misfits(args []*Expr) (positions []int) {
	for i, arg := range args {
		if p := f.param(i); arg.isPliable() && p.typed || !arg.isPliable() && !p.accepts(arg.typ) {
			positions = append(positions, i)
		}
	}
	return positions
}

// String spells the parameters, as in "(VARCHAR, integer[, integer])".
func (f form) String() string {
	var list strings.Builder
	for i, p := range f.params {
		if i >= len(f.params)-f.optional {
			list.WriteString("[")
		}
		if i > 0 {
			list.WriteString(", ")
		}
		list.WriteString(p.name)
	}
	if f.variadic {
		list.WriteString(", …")
	}
	return "(" + list.String() + strings.Repeat("]", f.optional) + ")"
}

// mismatch explains that no form of f takes args.
func (f function) mismatch(name string, args []*Expr) *Error {
	var given, forms []string
	for _, arg := range args {
		given = append(given, arg.typ.String())
	}
	advice := ""
	for _, form := range f.forms {
		forms = append(forms, form.String())
		if advice != "" || !form.allows(len(args)) {
			continue
		}
		if misfits := form.misfits(args); len(misfits) == 1 {
			i := misfits[0]
			if to := form.param(i).to; to != dateType && to != jsonType && canCast(args[i].typ, to) {
				advice = fmt.Sprintf("; to convert the %s, write CAST(… AS %s)", args[i].typ, to)
			}
		}
	}
	switch {
	case name == "neg":
		name = "-"
	case len(args) == 3 && (name == "any of" || name == "all of"):
		return &Error{Message: fmt.Sprintf("%s needs an array, and this is %s", strings.ToUpper(name[:3]), given[2]), Hint: "for a list of values, write IN (a, b)"}
	case precedence[name] > 0:
		name = strings.ToUpper(name)
	}
	return &Error{
		Message: fmt.Sprintf("cannot apply %s to (%s)", name, strings.Join(given, ", ")),
		Hint:    fmt.Sprintf("%s takes %s%s", name, strings.Join(forms, " or "), advice),
	}
}
