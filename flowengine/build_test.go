package flowengine_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine"
)

func TestAWronglyBuiltFlowNamesItsStep(t *testing.T) {
	from := flowengine.From[int]()
	first, gate := from.Map(increment).Named("first"), flowengine.Block[int, bool]{Name: "it"}
	for _, c := range []struct {
		steps chain
		want  string
	}{
		{from.Block(gate).Map(unpark), `step "it": a block cannot be the first step`},
		{from.Named("start").Block(gate).Map(unpark), `step "it": a block cannot be the first step`},
		{first.Block(flowengine.Block[int, bool]{}).Map(unpark), `step "block": the name given to it is empty`},
		{first.Block(flowengine.Block[int, bool]{Name: "it", Deadline: -1}).Map(unpark), `step "it": its Deadline is -1ns`},
		{from.Conditions(flowengine.Match(isEven, from)).Named("it"), `step "it": it has no Others`},
		{from.Conditions[int](), `step "conditions": it has no Others`},
		{from.Conditions(flowengine.Others(from), flowengine.Match(isEven, from)).Named("it"), `step "it": it has cases after Others`},
		{from.Conditions(flowengine.Match(nil, from), flowengine.Others(from)).Named("it"), `step "it": its function is nil`},
		{first.Map(double).Named("first"), `step "first": two steps have this name`},
		{from.Parallel(first, first).Join(nil, add), `step "first": two steps have this name`},
		{first.Loop("frist", isEven).Named("it"), `step "it": it loops to "frist", and no step before it has that name: did you mean first?`},
		{from.Loop("later", isEven).Map(double).Named("later"), `step "loop": it loops to "later", and no step before it`},
		{first.Parallel(from.Loop("first", isEven).Named("it")).Join(nil, add), `step "it": it loops to "first", which is in another branch`},
		{from.Conditions(flowengine.Others(first)).Loop("first", isEven).Named("it"), `step "it": it loops to "first", which is in another branch`},
		{from.Map(strconv.Itoa).Map(func(string) int { return 0 }).Named("parse").Loop("parse", isEven), `step "loop": it sends int back to "parse", which takes string`},
		{from.Map(increment).Map[int](nil), `step "map 2": its function is nil`},
		{from.Parallel[int]().Named("it").Join(nil, add), `step "it": it has no forks`},
		{from.Parallel(from.TimeWindow(time.Second).Reduce(add).Named("it")).Join(nil, add), `step "it": a fork sees one record at a time`},
		{from.CountWindow(0).Reduce(add).Named("it"), `step "it": its window is of 0 records`},
		{from.TimeWindow(0).Reduce(add).Named("it"), `step "it": its window is 0s long`},
		{from.Window(nil).Reduce(add).Named("it"), `step "it": its window's function is nil`},
		{from.CountWindow(2).KeyBy(isEven).CountWindow(2).Reduce(add).Map(func(flowengine.Keyed[bool, int]) int { return 0 }), `step "reduce": it has two windows`},
		{first.Concurrency(0), `step "first": its Concurrency is 0`},
		{chain{}.Map(double), `a chain of steps must begin with From`},
		{from.Parallel(chain{}).Join(nil, add), `a chain of steps must begin with From`},
	} {
		if _, err := c.steps.Close("f"); err == nil || !strings.HasPrefix(err.Error(), `flow "f": `+c.want) {
			t.Errorf(" got %v\nwant %s", err, c.want)
		}
	}
	if _, err := first.Close("f", flowengine.Workers(0)); err == nil || err.Error() != `flow "f": its Workers is 0: give at least 1` {
		t.Errorf("got %v", err)
	}
}

func TestAWrongNameOrTypeAtRunTimeIsAnError(t *testing.T) {
	gate := flowengine.Block[int, bool]{Name: "gate"}
	flow := summing(flowengine.From[int]().Map(increment).Named("first").Block(gate).Map(unpark))
	_, noStep := flow.At[int]("frist")
	_, noBlock := flow.Resume(flowengine.Block[int, bool]{Name: "first"}, true)
	_, wrongValue := flow.Resume(flowengine.Block[int, string]{Name: "gate"}, "")
	_, noKey := flow.Resume(gate, true, "key")
	for want, err := range map[string]error{
		`has no step "frist": did you mean first?`:                  noStep,
		`has no block "first"`:                                      noBlock,
		`block "gate" parks int and takes bool, not int and string`: wrongValue,
		`block "gate" has no Key`:                                   noKey,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf(" got %v\nwant %s", err, want)
		}
	}
}

func TestATypeMismatchDoesNotCompile(t *testing.T) {
	const path = "testdata/mismatch/mismatch.go"
	source, err := os.ReadFile(path)
	succeed(t, err)
	output, _ := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-e", path).CombinedOutput()
	for i, line := range strings.Split(string(source), "\n") {
		if refused := strings.Contains(string(output), fmt.Sprintf("mismatch.go:%d:", i+1)); refused != strings.HasSuffix(line, "// wrong") {
			t.Fatalf("line %d is refused: %v\n%s", i+1, refused, output)
		}
	}
}
