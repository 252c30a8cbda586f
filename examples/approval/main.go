// Approval is a weir with one flow: small orders are approved at once, and large ones wait
// for someone to decide. docs/flows.md shows how to run it.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/weirstream/weir/cmd"
	"github.com/weirstream/weir/flowengine"
)

// Order is what is offered.
type Order struct {
	ID     string `json:"id"`
	Amount int64  `json:"amount"`
}

// Decision is what a resume carries.
type Decision struct {
	Approved bool   `json:"approved"`
	By       string `json:"by"`
}

// Outcome is the result, and a row of the flow's table.
type Outcome struct {
	Order
	Status string `json:"status"`
	By     string `json:"by,omitempty"`
}

func main() {
	deadline, err := time.ParseDuration(cmp.Or(os.Getenv("APPROVAL_DEADLINE"), "72h"))
	if err != nil {
		log.Fatal("APPROVAL_DEADLINE: ", err)
	}
	review := flowengine.Block[Order, Decision]{Name: "review", Deadline: deadline}

	cmd.Main(flowengine.Must(flowengine.From[Order]().
		Do(validate).Named("validate").
		Conditions(
			flowengine.Match(isSmall, flowengine.From[Order]().Map(approve)),
			flowengine.Others(flowengine.From[Order]().Block(review).Map(decide)),
		).
		CloseWith("approval", notify)))
}

func validate(_ context.Context, o Order) error {
	if o.Amount <= 0 {
		return fmt.Errorf("the amount of order %s is %d", o.ID, o.Amount)
	}
	return nil
}

func isSmall(o Order) bool { return o.Amount < 1000 }

func approve(o Order) Outcome { return Outcome{Order: o, Status: "approved"} }

func decide(r flowengine.Released[Order, Decision]) Outcome {
	outcome := Outcome{Order: r.Record, Status: "rejected", By: r.Value.By}
	if r.TimedOut {
		outcome.Status = "timed out"
	} else if r.Value.Approved {
		outcome.Status = "approved"
	}
	return outcome
}

// notify stands for a side effect. It may be repeated after a crash, with the same id.
func notify(ctx context.Context, o Outcome) error {
	slog.InfoContext(ctx, "order decided", "order", o.ID, "status", o.Status, "id", flowengine.CallOf(ctx).ID)
	return nil
}
