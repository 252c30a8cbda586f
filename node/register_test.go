package node_test

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/node"
)

func doubling(name string) extension.Part {
	return flowengine.Function1(name, func(n int64) (int64, error) { return 2 * n, nil })
}

func TestRegisterRefuses(t *testing.T) {
	for name := range strings.FieldsSeq("UPPER count tumble coalesce cast try_cast extract trim select not like current_date distinct") {
		if _, err := node.Register(doubling(name)); err == nil || !strings.Contains(err.Error(), "SQL has already") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for want, parts := range map[string][]extension.Part{
		"two functions are named twice":     {doubling("twice"), doubling("TWICE")},
		`"a-b" cannot be a function's name`: {doubling("a-b")},
		`"" cannot be`:                      {doubling("")},
		"number 2 is nil":                   {doubling("twice"), nil},
		"the function none is nil":          {flowengine.Function1[bool, bool]("none", nil)},
	} {
		if _, err := node.Register(parts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
