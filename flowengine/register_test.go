package flowengine_test

import (
	"fmt"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine"
	"github.com/weirstream/weir/flowengine/extension"
)

// keeping returns a flow that takes and gives numbers, and meanwhile holds a T.
func keeping[T any]() extension.Part {
	return flowengine.Must(flowengine.From[int]().Fold(nil, func(sum T, _ int) T { return sum }).Named("keep").Map(func(T) int { return 0 }).Close("f"))
}

type tree struct{ Left, Right *tree }

type writtenOnly struct{}

func (writtenOnly) MarshalText() ([]byte, error) { return nil, nil }

func TestStateThatWouldNotSurviveIsRefused(t *testing.T) {
	type inner struct{ A int }
	same := flowengine.From[int]().Map(func(n int) int { return n })
	for want, part := range map[string]extension.Part{
		"the field secret of":         keeping[[]struct{ secret int }](),
		"chan int is a chan":          keeping[map[string]struct{ C chan int }](),
		"is a func":                   keeping[*struct{ F func() }](),
		"is a interface":              keeping[struct{ E error }](),
		"neither strings nor numbers": keeping[map[inner]int](),
		"use its Unix seconds":        flowengine.Must(same.KeyBy(func(int) (k struct{ At time.Time }) { return k }).Buffer().Named("b").Close("f")),
		"use what it points to":       flowengine.Must(same.KeyBy(func(n int) *int { return &n }).Buffer().Named("b").Close("f")),
		"tag it omitzero": keeping[struct {
			M map[string]int `json:"m,omitempty"`
		}](),
		"none that unmarshals":          keeping[writtenOnly](),
		`step "reduce" holds records`:   flowengine.Must(same.Reduce(func(a, b int) int { return a + b }).Close("f")),
		`step "parallel" holds records`: flowengine.Must(same.Parallel(same.Block(flowengine.Block[int, int]{Name: "b"})).Join(nil, func(int, flowengine.Released[int, int]) int { return 0 }).Close("f")),
		"it takes chan int":             flowengine.Must(flowengine.From[chan int]().Close("f")),
		`SQL would call "Id"`:           flowengine.Must(flowengine.From[struct{ ID, Id int }]().Close("f")), //nolint:revive,staticcheck // That is the mistake.
		`tagged json:"-"`: keeping[struct {
			A int `json:"-"`
		}](),
		"a second field that JSON calls": keeping[struct {
			inner
			A int
		}](),
		"would leave its other fields out": keeping[struct {
			time.Time
			Note string
		}](),
	} {
		if err := part.AddTo(&extension.Set{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAResultsFieldsAreColumns(t *testing.T) {
	type inner struct {
		At time.Time `json:"at"`
	}
	type result struct {
		inner
		Name    *string `json:"name,omitempty"`
		Took    time.Duration
		Size    uint64
		Ok      bool
		Share   float32
		Tree    tree
		Address netip.Addr
		Huge    *big.Int
	}
	var set extension.Set
	if err := flowengine.Must(flowengine.From[result]().Close("f")).AddTo(&set); err != nil {
		t.Fatal(err)
	}
	const want = "[{at TIMESTAMP} {name VARCHAR} {Took BIGINT} {Size DECIMAL(20, 0)} {Ok BOOLEAN} {Share DOUBLE} {Tree VARCHAR} {Address VARCHAR} {Huge VARCHAR}]"
	if got := fmt.Sprint(set.Flows["f"].Results); got != want {
		t.Errorf("got %s", got)
	}
}
