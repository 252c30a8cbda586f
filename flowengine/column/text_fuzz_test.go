package column

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

var decimalSyntax = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?(\d+))?$`)

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"42", "-4.25e1", ".5", "9223372036854775807", "1772359200.0000009", strings.Repeat("9", 38) + ".5"} {
		f.Add(seed, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, scale uint8) {
		text = strings.TrimSpace(text)
		integer, decimal := NewVector(Of(Int64)), NewVector(DecimalOf(38, int(scale%39)))
		integerErr, decimalErr := integer.AppendParsed([]byte(text)), decimal.AppendParsed([]byte(text))
		match := decimalSyntax.FindStringSubmatch(text)
		if match == nil && (integerErr == nil || decimalErr == nil) {
			t.Fatal("read what is not a number")
		}
		if match == nil || len(match[1]) > 3 {
			return
		}
		exact, _ := new(big.Rat).SetString(text)

		fits := exact.IsInt() && exact.Num().IsInt64()
		if fits != (integerErr == nil) || fits && string(integer.Format(nil, 0)) != exact.Num().String() {
			t.Errorf("as an integer: %v, %v", integer.Ints, integerErr)
		}

		// FloatString rounds half away from zero.
		want := exact.FloatString(int(decimal.Type.Scale))
		digits := strings.TrimLeft(strings.Replace(want, ".", "", 1), "-0")
		if digits == "" {
			want = strings.TrimPrefix(want, "-")
		}
		if fits = len(digits) <= 38; fits != (decimalErr == nil) || fits && string(decimal.Format(nil, 0)) != want {
			t.Errorf("as a decimal: %v, %v; want %s", decimal.Wides, decimalErr, want)
		}

		micros := new(big.Int).Mul(exact.Num(), big.NewInt(Second))
		micros.Div(micros, exact.Denom())
		fits = micros.IsInt64() && MinTimestamp <= micros.Int64() && micros.Int64() <= MaxTimestamp
		got, err := (&TimeReader{Type: Of(Timestamp), Unit: time.Second}).Read([]byte(text))
		if fits != (err == nil) || fits && got != micros.Int64() {
			t.Errorf("as seconds: %d, %v; want %s", got, err, micros)
		}
	})
}

// FuzzTimestampText checks that a TimeReader agrees with the general parser
// whatever it read before, and that both agree with package time.
func FuzzTimestampText(f *testing.F) {
	f.Add("2026-03-01T10:00:00.123456789+05:30", "2026-03-01 23:59:59Z")
	f.Add("2024/2/29 3:04 pm", "0001-01-01T00:00:00.5-0700")
	f.Add("2026-03-01T10:00:00.907", "2026-03-01T10:00:00.1:3Z")
	f.Fuzz(func(t *testing.T, first, second string) {
		r := TimeReader{Type: Of(Timestamp)}
		for _, text := range []string{first, second, first} {
			v := NewVector(r.Type)
			err := v.AppendParsed([]byte(text))
			got, readErr := r.Read([]byte(text))
			if decimalSyntax.MatchString(strings.TrimSpace(text)) {
				continue
			}
			if (err == nil) != (readErr == nil) || err == nil && got != v.Ints[0] {
				t.Fatalf("%q: parsed %v, %v; read %d, %v", text, v.Ints, err, got, readErr)
			}
			want, timeErr := time.Parse(time.RFC3339Nano, text)
			_, offset := want.Zone()
			inRange := want.Year() > 1 && want.Year() < 9999 && max(offset, -offset) <= 18*3600 && !strings.HasSuffix(text, ":60")
			if timeErr == nil && inRange && (err != nil || got != want.UnixMicro()) {
				t.Fatalf("%q: got %d, %v; want %d", text, got, err, want.UnixMicro())
			}
		}
	})
}

// FuzzFormat takes any int64 for an integer, a count of units, an instant and an interval.
func FuzzFormat(f *testing.F) {
	for _, seed := range []int64{0, -1, 1772359200_250000, MinTimestamp, MaxTimestamp, math.MinInt64, math.MaxInt64} {
		f.Add(seed, int16(0))
		f.Add(seed/2, int16(-13))
	}
	f.Fuzz(func(t *testing.T, n int64, months int16) {
		text := AppendInt(nil, n)
		if string(text) != strconv.FormatInt(n, 10) {
			t.Errorf("as an integer: %s", text)
		}

		for _, unit := range []time.Duration{0, time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
			r := TimeReader{Type: Of(Timestamp), Unit: unit}
			want, err := r.Read(text)
			if got, ok := r.ReadCount(uint64(n)); n >= 0 && (ok != (err == nil) || ok && got != want) {
				t.Errorf("as a count of %v: got %d, %v; want %d, %v", unit, got, ok, want, err)
			}
		}

		at := time.UnixMicro(n).UTC()
		want := strings.TrimSuffix(strings.TrimSuffix(at.Format("2006-01-02T15:04:05.000000"), "000"), ".000")
		if got := AppendTimestamp(nil, n); string(got) != want {
			t.Errorf("as an instant: got %s, want %s", got, want)
		}

		interval := IntervalOf(int64(months), n)
		if length := Wide(int64(months) * Month).Add(Wide(n)); length == Wide(interval.Hi) {
			text = appendInterval(nil, interval)
			if got, err := ParseInterval(text); got != interval {
				t.Errorf("as an interval: %s reads back as %v, %v", text, got, err)
			}
		}
	})
}

func FuzzInterval(f *testing.F) {
	for _, seed := range []string{"1h30m0.5s", "1500µs", "1 year -2 mons 3:04:05.6 ago", "P1Y2M3DT4H5M6.5S"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseInterval([]byte(text))
		// Go's sign covers all the parts, and its parts are not rounded to microseconds.
		if want, goErr := time.ParseDuration(text); goErr == nil && !strings.ContainsAny(text, "+-n") {
			slack := int64(strings.Count(text, "."))
			if off := got.Hi - want.Microseconds(); err != nil || max(off, -off) > slack {
				t.Errorf("got %d µs, %v; want %v", got.Hi, err, want)
			}
		}
		if again, _ := ParseInterval(appendInterval(nil, got)); err == nil && again != got {
			t.Errorf("%v reads back as %v", got, again)
		}
	})
}
