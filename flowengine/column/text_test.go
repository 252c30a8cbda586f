package column

import (
	"strings"
	"testing"
)

// TestTextForms parses each text and formats it again. A want that begins with
// "!" is a part of the error.
func TestTextForms(t *testing.T) {
	for typ, cases := range map[Type][][2]string{
		Of(Bool): {{" TRUE ", "true"}, {"f", "false"}, {"ye", "true"}, {"of", "false"}, {"0", "false"}, {"o", "!true or false"}, {"", "!true or false"}},
		Of(Int32): {
			{" +42\n", "42"}, {"42.0", "42"}, {"4.2e1", "42"}, {"4200e-2", "42"}, {"0e999999999999", "0"}, {"-2147483648", "-2147483648"},
			{"42.5", "!it has a fraction"}, {"1e-999999999", "!fraction"}, {"2147483648", "!it is out of range for INT"},
			{"1e999999999", "!out of range"}, {"", "!not a number"}, {"1e", "!not a number"}, {"0x10", "!not a number"},
		},
		Of(Uint8):  {{"255", "255"}, {"-0", "0"}, {"-1", "!out of range for TINYINT UNSIGNED"}},
		Of(Uint64): {{"18446744073709551615", "18446744073709551615"}, {"18446744073709551616", "!out of range"}},
		DecimalOf(5, 2): {
			{"1", "1.00"}, {".005", "0.01"}, {"-0.005", "-0.01"}, {"-0.0049", "0.00"}, {"999.994", "999.99"},
			{"999.995", "!out of range for DECIMAL(5, 2)"}, {"NaN", "!not a number"},
		},
		DecimalOf(38, 38): {{"-." + strings.Repeat("9", 38), "-0." + strings.Repeat("9", 38)}, {"1", "!out of range"}},
		Of(Float64): {
			{"1.0", "1"}, {"0.0001", "0.0001"}, {"0.00001", "1e-05"}, {"1e14", "100000000000000"}, {"1e15", "1e+15"},
			{"nan", "NaN"}, {"-INF", "-Infinity"}, {"1e309", "!out of range for DOUBLE"}, {"0x1p2", "!not a number"},
		},
		Of(Float32): {{"0.1", "0.1"}, {"0.0001", "0.0001"}, {"1234567", "1.234567e+06"}, {"1e39", "!out of range for REAL"}},
		Of(Text):    {{" a ", " a "}},
		Of(Timestamp): {
			{"2026-03-01T10:00:00Z", "2026-03-01 10:00:00"}, {"2026/3/1 9:05", "2026-03-01 09:05:00"},
			{"2026-03-01 10:00:00.1234569 utc", "2026-03-01 10:00:00.123456"}, {"2026-03-01 10:00:00,25GMT", "2026-03-01 10:00:00.25"},
			{"2026-03-01 15:30 +0530", "2026-03-01 10:00:00"}, {"2026-03-01 03:00-07", "2026-03-01 10:00:00"},
			{"2026-03-01 12:30 AM", "2026-03-01 00:30:00"}, {"2026-03-01 3pm +01:00", "2026-03-01 14:00:00"},
			{"2016-12-31 23:59:60", "2017-01-01 00:00:00"}, {"2024-02-29 24:00", "2024-03-01 00:00:00"},
			{"0001-01-01", "0001-01-01 00:00:00"}, {"0001-01-01 00:00+01", "!out of range"}, {"10000-01-01", "!out of range"},
			{"03/04/2026", "!month-first"}, {"3.4.26 10:00", "!month-first"}, {"March 1, 2026", "!year, month and day"},
			{"2026-13-01", "!no month 13"}, {"2026-02-29", "!no such day"}, {"2026-03-01 24:01", "!no such time"},
			{"2026-03-01 13:00 PM", "!no such time"}, {"2026-03-01T", "!time of day"}, {"2026-03-01 10:00 CET", "!zone"},
		},
		{Kind: Timestamp, Precision: 2}: {{"1969-12-31 23:59:59.999", "1969-12-31 23:59:59.99"}},
		Of(Date):                        {{"2026-3-1", "2026-03-01"}, {"2026-03-01T23:00:00-07:00", "2026-03-01"}},
		Of(Interval): {
			{"2 SECOND", "00:00:02"}, {"1.5h", "01:30:00"}, {"500ms", "00:00:00.5"}, {"1h30m", "01:30:00"}, {"0", "00:00:00"},
			{"1 day 02:00:00", "1 day 02:00:00"}, {"14 months", "1 year 2 mons"}, {"-3 min", "-00:03:00"}, {"-0:30", "-00:30:00"},
			{"1.5 mon", "1 mon 15 days"}, {"1.5 years", "1 year 6 mons"}, {"-1 mon 1 day", "-1 mons +1 day"}, {"@ 26 hours ago", "-1 days -02:00:00"},
			{"PT5M", "00:05:00"}, {"-P1Y2M3DT0.5S", "-1 years -2 mons -3 days -00:00:00.5"},
			{"5", "!needs a unit"}, {"5 secnds", `!"secnds" is not a unit`}, {"", "!not like"}, {"P", "!not like"}, {"P1H", "!not like"},
			{"300000 years", "!out of range"}, {"1e30 us", "!out of range"}, {"9223372036854775807us 1us", "!out of range"},
		},
		Of(Window): {{"x", "!cannot be read"}},
	} {
		for _, c := range cases {
			v := NewVector(typ)
			err := v.AppendParsed([]byte(c[0]))
			switch cause, wantErr := strings.CutPrefix(c[1], "!"); {
			case wantErr && (err == nil || !strings.Contains(err.Error(), cause) || v.Len() != 0):
				t.Errorf("%s %q: error %v and %d rows, want %q and none", typ, c[0], err, v.Len(), cause)
			case !wantErr && err != nil:
				t.Errorf("%s %q: %v", typ, c[0], err)
			case !wantErr && string(v.Format(nil, 0)) != c[1]:
				t.Errorf("%s %q: got %s, want %s", typ, c[0], v.Format(nil, 0), c[1])
			}
		}
	}
}

func TestWindowBeyondTheYears(t *testing.T) {
	v := &Vector{Type: Of(Window), Wides: []Int128{WindowOf(MinTimestamp-400*Day, MaxTimestamp+1)}}
	want := `{"start":"-0001-11-28T00:00:00","end":"10000-01-01T00:00:00"}`
	if got := v.Format(nil, 0); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
