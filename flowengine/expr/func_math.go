package expr

import (
	"errors"
	"math"
)

var (
	errDomain       = errors.New("argument out of range")
	errNegativeRoot = errors.New("square root of a negative number")
	errLogarithm    = errors.New("logarithm of zero or a negative number")
	errComplexPower = errors.New("a negative number to a fractional power")
)

func mathFunctions() []function {
	unary := func(name, summary string, k kernel) function {
		return function{name: name, usage: name + "(x)", summary: summary, forms: []form{takes(k.gives(doubleType), aDouble)}}
	}
	positive := func(x float64) bool { return x > 0 }
	finite := func(x float64) bool { return !math.IsInf(x, 0) }
	unit := func(x float64) bool { return math.Abs(x) <= 1 }
	commonLog := partial(log10, positive, errLogarithm)
	return []function{
		{
			name: "power", aliases: []string{"pow", "^"}, usage: "power(x, y)", summary: "x to the power of y.",
			forms: []form{takes(try(power).gives(doubleType), aDouble, aDouble)},
		},
		unary("sqrt", "The square root.", partial(math.Sqrt, func(x float64) bool { return x >= 0 }, errNegativeRoot)),
		unary("cbrt", "The cube root.", floats(math.Cbrt)),
		unary("exp", "e to the power of x.", growing(math.Exp)),
		unary("ln", "The natural logarithm.", partial(math.Log, positive, errLogarithm)),
		{
			name: "log", usage: "log([base, ]x)", summary: "The logarithm to a base, which is 10 if left out.",
			forms: []form{takes(commonLog.gives(doubleType), aDouble), takes(try(logarithm).gives(doubleType), aDouble, aDouble)},
		},
		unary("log10", "The logarithm to base 10.", commonLog),
		unary("log2", "The logarithm to base 2.", partial(math.Log2, positive, errLogarithm)),
		{
			name: "pi", usage: "pi()", summary: "π.",
			forms: []form{takes(each(func(row) float64 { return math.Pi }).gives(doubleType))},
		},
		unary("degrees", "Radians as degrees.", growing(func(x float64) float64 { return x / (math.Pi / 180) })),
		unary("radians", "Degrees as radians.", floats(func(x float64) float64 { return x * (math.Pi / 180) })),
		unary("sin", "The sine of x radians.", partial(math.Sin, finite, errDomain)),
		unary("cos", "The cosine.", partial(math.Cos, finite, errDomain)),
		unary("tan", "The tangent.", partial(math.Tan, finite, errDomain)),
		unary("cot", "The cotangent.", partial(func(x float64) float64 { return 1 / math.Tan(x) }, finite, errDomain)),
		unary("asin", "The inverse sine, in radians.", partial(math.Asin, unit, errDomain)),
		unary("acos", "The inverse cosine.", partial(math.Acos, unit, errDomain)),
		unary("atan", "The inverse tangent.", floats(math.Atan)),
		{
			name: "atan2", usage: "atan2(y, x)", summary: "The angle of the point (x, y).",
			forms: []form{takes(each(func(r row) float64 { return math.Atan2(r.float(0), r.float(1)) }).gives(doubleType), aDouble, aDouble)},
		},
		unary("sinh", "The hyperbolic sine.", floats(math.Sinh)),
		unary("cosh", "The hyperbolic cosine.", floats(math.Cosh)),
		unary("tanh", "The hyperbolic tangent.", floats(math.Tanh)),
		{
			name: "isnan", usage: "isnan(x)", summary: "Whether x is NaN.",
			forms: []form{takes(each(func(r row) int64 { return bit(math.IsNaN(r.float(0))) }).gives(boolType), aDouble)},
		},
	}
}

// floats returns the kernel of a function that has a result for every float.
func floats(f func(float64) float64) kernel {
	return each(func(r row) float64 { return f(r.float(0)) })
}

// growing returns the kernel of a function that can overflow.
func growing(f func(float64) float64) kernel {
	return try(func(r row) (float64, error) { return fitFloat(r, f(r.float(0))) })
}

// partial returns the kernel of a function that fails outside its domain. NaN gives NaN.
func partial(f func(float64) float64, inDomain func(float64) bool, outside error) kernel {
	return try(func(r row) (float64, error) {
		x := r.float(0)
		if !inDomain(x) && !math.IsNaN(x) {
			return 0, outside
		}
		return f(x), nil
	})
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < mostPlaces && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func logarithm(r row) (float64, error) {
	switch base, x := r.float(0), r.float(1); {
	case base <= 0 || x <= 0:
		return 0, errLogarithm
	case base == 1:
		return 0, errDivisionByZero
	default:
		y := math.Log2(x) / math.Log2(base)
		if whole := math.Round(y); math.Pow(base, whole) == x {
			return whole, nil
		}
		return y, nil
	}
}

func power(r row) (float64, error) {
	switch x, y := r.float(0), r.float(1); {
	case x == 0 && y < 0:
		return 0, errDivisionByZero
	case x < 0 && y != math.Floor(y) && !math.IsNaN(y):
		return 0, errComplexPower
	default:
		return fitFloat(r, math.Pow(x, y))
	}
}
