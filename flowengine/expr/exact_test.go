package expr

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
)

// TestExactNumbers checks arithmetic, comparisons and casts of random integer and
// decimal types against math/big.
func TestExactNumbers(t *testing.T) {
	const rows = 40
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		left, right := randomType(random), randomType(random)
		b := column.NewBatch(left, right)
		b.Len = rows
		xs, ys := fill(t, random, b.Cols[0], rows), fill(t, random, b.Cols[1], rows)
		x, y := Column(0, left), Column(1, right)
		check := func(e *Expr, err error, want func(x, y *big.Rat) string) {
			if err != nil {
				t.Fatal(err)
			}
			for i, got := range outcomesOf(t, e, Compile(e), &b) {
				if want := want(xs[i], ys[i]); !strings.HasPrefix(got, want+" ") {
					t.Fatalf("%s with a = %s %s, b = %s %s: got %s, want %s", e.Format(letter),
						left, b.Cols[0].Format(nil, i), right, b.Cols[1].Format(nil, i), got, want)
				}
			}
		}
		for _, name := range []string{"+", "-", "*", "/", "%"} {
			e, err := Call(name, x, y)
			check(e, err, func(x, y *big.Rat) string {
				return spell(compute(name, x, y, left.IsInteger() && right.IsInteger()), e.typ)
			})
		}
		for name, accepted := range map[string][]int{"=": {0}, "in": {0}, "<>": {-1, 1}, "<": {-1}, ">=": {0, 1}} {
			e, err := Call(name, x, y)
			check(e, err, func(x, y *big.Rat) string { return strconv.FormatBool(slices.Contains(accepted, x.Cmp(y))) })
		}
		e, err := Cast(x, right, false)
		check(e, err, func(x, _ *big.Rat) string { return spell(x, right) })
		e, err = Cast(x, doubleType, false)
		check(e, err, func(x, _ *big.Rat) string {
			f, _ := x.Float64()
			return string((&column.Vector{Type: doubleType, Floats: []float64{f}}).Format(nil, 0))
		})
	}
}

func randomType(random *rand.Rand) column.Type {
	if random.IntN(2) == 0 {
		return column.Of(column.Int8 + column.Kind(random.IntN(8)))
	}
	precision := min(1+random.IntN(50), column.MaxDecimalPrecision)
	return column.DecimalOf(precision, random.IntN(precision+1))
}

func tenTo(n uint8) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// limits returns the least and greatest digits of a type.
func limits(t column.Type) (least, greatest *big.Int) {
	if t.IsInteger() {
		low, high := t.IntegerRange()
		return low.Big(), high.Big()
	}
	greatest = new(big.Int).Sub(tenTo(t.Precision), big.NewInt(1))
	return new(big.Int).Neg(greatest), greatest
}

// fill appends numbers of every length, often the extremes and those next to zero.
func fill(t *testing.T, random *rand.Rand, v *column.Vector, rows int) (numbers []*big.Rat) {
	least, greatest := limits(v.Type)
	for len(numbers) < rows {
		digits := column.Int128{Hi: int64(random.Uint64()), Lo: random.Uint64()}.Big()
		digits.Rsh(digits, 127-random.UintN(uint(greatest.BitLen())+1))
		if edges := []*big.Int{least, greatest, big.NewInt(0), big.NewInt(-1), tenTo(v.Type.Scale)}; random.IntN(3) == 0 {
			digits = edges[random.IntN(len(edges))]
		}
		if digits.Cmp(least) < 0 || digits.Cmp(greatest) > 0 {
			continue
		}
		number := new(big.Rat).SetFrac(digits, tenTo(v.Type.Scale))
		if err := v.AppendParsed([]byte(number.FloatString(int(v.Type.Scale)))); err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// compute returns nil for a division by zero.
func compute(name string, x, y *big.Rat, integers bool) *big.Rat {
	z := new(big.Rat)
	switch {
	case name == "+":
		return z.Add(x, y)
	case name == "-":
		return z.Sub(x, y)
	case name == "*":
		return z.Mul(x, y)
	case y.Sign() == 0:
		return nil
	}
	if z.Quo(x, y); name == "/" && !integers {
		return z
	}
	if z.SetInt(new(big.Int).Quo(z.Num(), z.Denom())); name == "/" {
		return z
	}
	return z.Sub(x, z.Mul(z, y))
}

// spell rounds x to a type, with halves away from zero.
func spell(x *big.Rat, t column.Type) string {
	if x == nil {
		return "fault: division by"
	}
	text := x.FloatString(int(t.Scale))
	digits, _ := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
	if least, greatest := limits(t); digits.Cmp(least) < 0 || digits.Cmp(greatest) > 0 {
		return "fault:"
	}
	if digits.Sign() == 0 {
		return strings.TrimPrefix(text, "-")
	}
	return text
}
