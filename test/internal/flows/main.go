// Flows is a weir with the flows and the function that the cluster's tests need.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/weirstream/weir/cmd"
	"github.com/weirstream/weir/flowengine"
	"github.com/weirstream/weir/flowengine/extension"
)

func main() {
	double := flowengine.Function1("double", func(n int64) (int64, error) { return 2 * n, nil })
	cmd.Main(double, moody(), triples(), tickets())
}

// moody does as each record says, and prints the id of the call first.
func moody() extension.Part {
	return flowengine.Must(flowengine.From[string]().
		Do(func(ctx context.Context, mood string) error {
			fmt.Println(mood, flowengine.CallOf(ctx).ID)
			switch {
			case mood == "sleep" && os.Getenv("AWAKE") == "":
				time.Sleep(time.Minute)
			case mood == "panic":
				panic("as asked")
			}
			return nil
		}).Named("obey").
		Map(func(mood string) string { return mood }).Named("again").
		Loop("again", func(mood string) bool { return mood == "loop" }).
		Close("moody"))
}

type payment struct {
	Account string
	N       int
}

type triple struct {
	Account string `json:"account"`
	Digits  int    `json:"digits"`
}

// triples spells each three of an account's numbers as one, so that their order shows.
func triples() extension.Part {
	return flowengine.Must(flowengine.From[payment]().
		Just(func(p payment) {
			if p.N < 0 {
				panic("negative")
			}
		}).
		CountWindow(3).
		Fold(nil, func(t triple, p payment) triple { return triple{p.Account, 100*t.Digits + p.N} }).Named("three").
		Close("triples"))
}

// tickets parks a type that $TICKET chooses, as three releases of one program might.
func tickets() extension.Part {
	switch os.Getenv("TICKET") {
	case "narrower":
		return parking[struct{ ID string }]()
	case "wider":
		return parking[struct{ ID, Note, Owner string }]()
	default:
		return parking[struct{ ID, Note string }]()
	}
}

func parking[T any]() extension.Part {
	return flowengine.Must(flowengine.From[T]().
		Just(func(T) {}).
		Block(flowengine.Block[T, struct{}]{Name: "wait"}).
		Map(func(r flowengine.Released[T, struct{}]) T { return r.Record }).
		Close("tickets"))
}
