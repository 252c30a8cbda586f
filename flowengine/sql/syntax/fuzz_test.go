package syntax_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/sql/syntax"
)

func FuzzParse(f *testing.F) {
	for _, sql := range []string{"", "\xff\xfeS\x00", "SELECT E'\\", "SELECT\r\n\t'天", "SELECT $a$", "SELECT 1e+"} {
		f.Add([]byte(sql))
	}
	for _, cases := range readCases(f) {
		for _, c := range cases {
			sql, _, _ := strings.Cut(c, divider)
			f.Add([]byte(sql))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := syntax.NewScript("job.sql", data)
		if err != nil {
			t.Fatal(err)
		}
		whole := syntax.Span{To: len(s.Text)}
		statements, err := syntax.Parse(s)
		if err != nil {
			fault, ok := errors.AsType[*syntax.Error](err)
			if !ok || strings.Count(err.Error(), "\n") != 2 {
				t.Fatalf("not an error of three lines: %v", err)
			}
			checkSpans(t, reflect.ValueOf(fault.Span), whole)
		}
		for _, statement := range statements {
			checkSpans(t, reflect.ValueOf(statement), whole)
			if got, want := answer(s.Source(statement)), tree(statement); got != want {
				t.Fatalf("a statement's source parses to\n%s\nnot\n%s", got, want)
			}
		}
	})
}

func checkSpans(t *testing.T, v reflect.Value, within syntax.Span) {
	if !v.CanInterface() {
		return
	}
	if at, ok := reflect.TypeAssert[syntax.Span](v); ok && (at.From < within.From || at.To < at.From || within.To < at.To) {
		t.Fatalf("span %v is not within %v", at, within)
	}
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if !v.IsNil() {
			checkSpans(t, v.Elem(), within)
		}
	case reflect.Slice:
		for _, element := range v.Seq2() {
			checkSpans(t, element, within)
		}
	case reflect.Struct:
		for about, field := range v.Fields() {
			if about.IsExported() {
				checkSpans(t, field, within)
			}
		}
	}
}
