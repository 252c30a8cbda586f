package flowengine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/weirstream/weir/flowengine"
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/node"
)

func ExampleFunction1() {
	risk := flowengine.Function1("risk", func(amount int64) (float64, error) {
		if amount < 0 {
			return 0, errors.New("the amount is negative")
		}
		return min(float64(amount)/1000, 1), nil
	})

	// In a main, cmd.Main(risk) makes a weir that has the function.
	fmt.Println(queryPayments("SELECT amount, risk(amount) FROM payments", risk))
	// Output:
	// {"amount":250,"risk":0.25}
	// {"amount":4000,"risk":1}
	// {"amount":null,"risk":null}
	// <nil>
}

// queryPayments prints a query's rows, as weir run does.
func queryPayments(query string, parts ...extension.Part) (err error) {
	dir, err := os.MkdirTemp("", "weir-example-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "payments.json")
	set, err := node.Register(parts...)
	if err := errors.Join(err, os.WriteFile(path, []byte("{\"amount\":250}\n{\"amount\":4000}\n{}\n"), 0o666)); err != nil {
		return err
	}
	script := &syntax.Script{Text: "CREATE TABLE payments (amount BIGINT) WITH ('connector' = 'file', 'path' = '" + path + "');" + query}
	job, err := node.OpenJob(script, node.JobConfig{StateBytes: 1 << 20, Stdout: os.Stdout, Set: set})
	if err != nil {
		return err
	}
	return errors.Join(job.Run(context.Background()), job.Close())
}

func TestAFunctionAllocatesNothingForARow(t *testing.T) {
	var set extension.Set
	if err := flowengine.Function2("first", func(s *string, _ string) (*string, error) { return s, nil }).AddTo(&set); err != nil {
		t.Fatal(err)
	}
	texts := column.NewVector(column.Of(column.Text))
	for range 1000 {
		texts.AppendText([]byte("some text"))
	}
	call, err := expr.CallRegistered("first", set.Functions["first"], expr.Column(0, texts.Type), expr.Column(0, texts.Type))
	if err != nil {
		t.Fatal(err)
	}
	program, batch := expr.Compile(call), &column.Batch{Len: texts.Len(), Cols: []*column.Vector{texts}}
	if allocations := testing.AllocsPerRun(5, func() { program.Eval(batch) }); allocations > 20 {
		t.Errorf("%v allocations for %d rows", allocations, batch.Len)
	}
}
