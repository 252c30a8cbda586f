package flowengine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/flowengine"
)

func printResult[T any](_ context.Context, result T) error {
	_, err := fmt.Println(result)
	return err
}

func ExampleEntry_Open() {
	flow := flowengine.Must(flowengine.From[int]().
		Reduce(func(sum, n int) int { return sum + n }).
		CloseWith("sum", printResult))

	ctx := context.Background()
	session := flow.Open(ctx)
	for _, records := range [][]int{{1, 2}, {3, 4, 5}} {
		if err := session.Offer(ctx, records...); err != nil {
			log.Fatal(err)
		}
	}
	session.Complete()
	fmt.Println(session.Wait(ctx))
	// Output:
	// 15
	// <nil>
}

func ExampleSession_OfferChan() {
	flow := flowengine.Must(flowengine.From[int]().CountWindow(2).Buffer().CloseWith("pairs", printResult))
	readings := make(chan int)
	go func() {
		defer close(readings)
		for n := range 3 {
			readings <- n
		}
	}()

	ctx := context.Background()
	session := flow.Open(ctx)
	if err := session.OfferChan(ctx, readings); err != nil {
		log.Fatal(err)
	}
	session.Complete()
	fmt.Println(session.Wait(ctx))
	// Output:
	// [0 1]
	// [2]
	// <nil>
}

func ExampleSession_OfferSeq() {
	flow := flowengine.Must(flowengine.From[string]().Map(strings.ToUpper).CloseWith("shout", printResult))

	ctx := context.Background()
	session := flow.Open(ctx)
	if err := session.OfferSeq(ctx, strings.FieldsSeq("hello world")); err != nil {
		log.Fatal(err)
	}
	session.Complete()
	fmt.Println(session.Wait(ctx))
	// Output:
	// HELLO
	// WORLD
	// <nil>
}

func ExampleRun_Cancel() {
	flow := flowengine.Must(flowengine.From[int]().
		Do(func(ctx context.Context, _ int) error {
			<-ctx.Done()
			return ctx.Err()
		}).
		Close("slow"))

	ctx := context.Background()
	run := flow.Offer(ctx, 1)
	run.Cancel()
	fmt.Println(run.Wait(ctx))
	// Output: context canceled
}

func ExampleFlow_At() {
	flow := flowengine.Must(flowengine.From[string]().
		Map(func(word string) int { return len(word) }).
		Map(func(n int) int { return n * n }).Named("square").
		CloseWith("areas", printResult))

	square, err := flow.At[int]("square")
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	fmt.Println(square.Offer(ctx, 7).Wait(ctx))

	_, err = flow.At[string]("square")
	fmt.Println(err)
	// Output:
	// 49
	// <nil>
	// step "square" takes int, not string
}

func ExampleSteps_Block() {
	type order struct {
		ID     string
		Amount int
	}
	approval := flowengine.Block[order, string]{
		Name:   "approval",
		Key:    func(o order) string { return o.ID },
		Verify: func(o order, approver string) bool { return o.Amount < 1000 || approver == "director" },
	}
	flow := flowengine.Must(flowengine.From[order]().
		Filter(func(o order) bool { return o.Amount > 0 }).
		Block(approval).
		Map(func(r flowengine.Released[order, string]) string { return r.Record.ID + " approved by a " + r.Value }).
		CloseWith("orders", printResult))

	ctx := context.Background()
	run := flow.Offer(ctx, order{"pens", 20}, order{"van", 30_000}, order{"desk", 400})
	if err := run.Settle(ctx); err != nil {
		log.Fatal(err)
	}
	_, byKey := flow.Resume(approval, "clerk", "desk")
	_, allowed := flow.Resume(approval, "manager")
	_, rest := flow.Resume(approval, "director")
	fmt.Println(errors.Join(byKey, allowed, rest, run.Wait(ctx)))
	// Output:
	// desk approved by a clerk
	// pens approved by a manager
	// van approved by a director
	// <nil>
}

func ExampleBlock_deadline() {
	flow := flowengine.Must(flowengine.From[string]().
		Map(strings.ToLower).
		Block(flowengine.Block[string, bool]{Name: "reply", Deadline: time.Millisecond}).
		Close("invitations"))

	results, err := flow.Collect(context.Background(), "Ada")
	fmt.Printf("%+v %v\n", results, err)
	// Output: [{Record:ada Value:false TimedOut:true}] <nil>
}

func ExampleEntry_Subscribe() {
	flow := flowengine.Must(flowengine.From[int]().
		Reduce(func(sum, n int) int { return sum + n }).
		CloseWith("sum", printResult))

	var feed flowengine.Feed[int]
	ended := make(chan error, 1)
	unsubscribe := flow.Subscribe(&feed, func(err error) { ended <- err })
	defer unsubscribe()

	for n := range 5 {
		if err := feed.Emit(context.Background(), n+1); err != nil {
			fmt.Println(err)
		}
	}
	feed.Complete()
	fmt.Println(<-ended)
	// Output:
	// 15
	// <nil>
}

func ExampleEntry_Subscribe_flow() {
	words := flowengine.Must(flowengine.From[string]().FlatMap(strings.Fields).Close("words"))
	longest := flowengine.Must(flowengine.From[string]().
		Produce(func(all []string) []string {
			slices.SortStableFunc(all, func(a, b string) int { return len(b) - len(a) })
			return all[:min(2, len(all))]
		}).
		CloseWith("longest", printResult))

	ended := make(chan error, 1)
	unsubscribe := longest.Subscribe(words, func(err error) { ended <- err })
	defer unsubscribe()

	words.Offer(context.Background(), "a weir holds", "back a river")
	fmt.Println(<-ended)
	// Output:
	// [holds river]
	// <nil>
}

func ExampleSkip() {
	flow := flowengine.Must(flowengine.From[string]().
		Try(func(_ context.Context, text string) (int, error) { return strconv.Atoi(text) }).
		Close("numbers", flowengine.OnError(flowengine.Skip)))

	fmt.Println(flow.Collect(context.Background(), "1", "two", "3"))
	// Output: [1 3] <nil>
}

func ExampleRetry() {
	flow := flowengine.Must(flowengine.From[string]().
		Do(func(_ context.Context, card string) error {
			fmt.Println("charging", card)
			return errors.New("the bank is down")
		}).Named("charge").OnError(flowengine.Retry(3, time.Microsecond, flowengine.Fail)).
		Close("payments"))

	fmt.Println(flow.Collect(context.Background(), "4242"))
	// Output:
	// charging 4242
	// charging 4242
	// charging 4242
	// [] step "charge", after 3 tries: the bank is down
}

func ExampleHandler() {
	skipTypos := func(e *flowengine.StepError) flowengine.Verdict {
		if errors.Is(e, strconv.ErrSyntax) {
			return flowengine.Skip(e)
		}
		return flowengine.Fail(e)
	}
	flow := flowengine.Must(flowengine.From[string]().
		Try(func(_ context.Context, text string) (int64, error) { return strconv.ParseInt(text, 10, 8) }).
		Named("parse").OnError(skipTypos).
		Close("bytes"))

	fmt.Println(flow.Collect(context.Background(), "1", "two", "3"))
	fmt.Println(flow.Collect(context.Background(), "300"))
	// Output:
	// [1 3] <nil>
	// [] step "parse": strconv.ParseInt: parsing "300": value out of range
}
