package flowengine_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine"
)

func Example() {
	flow, err := flowengine.From[string]().
		FlatMap(strings.Fields).
		KeyBy(strings.ToLower).
		Fold(nil, func(count int, _ string) int { return count + 1 }).
		Close("count_words")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(flow.Collect(context.Background(), "To be or", "not to be"))
	// Output: [{to 2} {be 2} {or 1} {not 1}] <nil>
}

func ExampleSteps_Just() {
	flow := flowengine.Must(flowengine.From[int]().
		Just(func(n int) { fmt.Println("saw", n) }).
		Close("watch"))

	fmt.Println(flow.Collect(context.Background(), 1, 2))
	// Output:
	// saw 1
	// saw 2
	// [1 2] <nil>
}

func ExampleSteps_Do() {
	flow := flowengine.Must(flowengine.From[string]().
		Do(func(ctx context.Context, address string) error {
			_, err := fmt.Println(flowengine.CallOf(ctx).Step, "to", address)
			return err
		}).Named("mail").
		Close("welcome"))

	fmt.Println(flow.Collect(context.Background(), "ada@example.com"))
	// Output:
	// mail to ada@example.com
	// [ada@example.com] <nil>
}

func ExampleSteps_Map() {
	flow := flowengine.Must(flowengine.From[int]().
		Map(func(n int) int { return n + 2 }).
		Map(strconv.Itoa).
		Close("plus_two"))

	results, err := flow.Collect(context.Background(), 1, 2, 3, 4, 5)
	fmt.Printf("%q %v\n", results, err)
	// Output: ["3" "4" "5" "6" "7"] <nil>
}

func ExampleSteps_Try() {
	flow := flowengine.Must(flowengine.From[string]().
		Try(func(_ context.Context, text string) (int, error) { return strconv.Atoi(text) }).Named("parse").
		Close("numbers"))

	fmt.Println(flow.Collect(context.Background(), "1", "2"))
	fmt.Println(flow.Collect(context.Background(), "three"))
	// Output:
	// [1 2] <nil>
	// [] step "parse": strconv.Atoi: parsing "three": invalid syntax
}

func ExampleSteps_Filter() {
	flow := flowengine.Must(flowengine.From[int]().
		Filter(func(n int) bool { return n%2 == 1 }).
		Close("odd"))

	fmt.Println(flow.Collect(context.Background(), 1, 2, 3, 4, 5))
	// Output: [1 3 5] <nil>
}

func ExampleSteps_FlatMap() {
	flow := flowengine.Must(flowengine.From[int]().
		FlatMap(func(n int) []int { return slices.Repeat([]int{n}, n) }).
		Close("copies"))

	fmt.Println(flow.Collect(context.Background(), 1, 2, 3, 4, 5))
	// Output: [1 2 2 3 3 3 4 4 4 4 5 5 5 5 5] <nil>
}

func ExampleSteps_FlatMapSeq() {
	flow := flowengine.Must(flowengine.From[string]().
		FlatMapSeq(strings.FieldsSeq).
		Close("words"))

	results, err := flow.Collect(context.Background(), "one two", "", "three")
	fmt.Printf("%q %v\n", results, err)
	// Output: ["one" "two" "three"] <nil>
}

func ExampleSteps_TryFlatMap() {
	numbers := func(_ context.Context, line string) iter.Seq2[int, error] {
		return func(yield func(int, error) bool) {
			for field := range strings.SplitSeq(line, ",") {
				if !yield(strconv.Atoi(field)) {
					return
				}
			}
		}
	}
	flow := flowengine.Must(flowengine.From[string]().
		TryFlatMap(numbers).OnError(flowengine.Skip). // The rest of a bad line is dropped.
		Close("numbers"))

	fmt.Println(flow.Collect(context.Background(), "1,2", "3,four,5", "6"))
	// Output: [1 2 3 6] <nil>
}

func ExampleSteps_Conditions() {
	plus := func(more int) flowengine.Steps[int, int] {
		return flowengine.From[int]().Map(func(n int) int { return n + more })
	}
	flow := flowengine.Must(flowengine.From[int]().
		Conditions(
			flowengine.Match(func(n int) bool { return n < 10 }, plus(20)),
			flowengine.Match(func(n int) bool { return n < 20 }, plus(10)),
			flowengine.Others(flowengine.From[int]()),
		).
		Close("top_up"))

	fmt.Println(flow.Collect(context.Background(), 1, 15, 30))
	// Output: [21 25 30] <nil>
}

func ExampleSteps_Parallel() {
	flow := flowengine.Must(flowengine.From[int]().
		Parallel(
			flowengine.From[int]().Map(func(n int) int { return n + 1 }),
			flowengine.From[int]().Map(func(n int) int { return n + 2 }),
		).
		Join(nil, func(sum, n int) int { return sum + n }).
		Close("both"))

	fmt.Println(flow.Collect(context.Background(), 1, 2, 3, 4, 5, 6))
	// Output: [5 7 9 11 13 15] <nil>
}

// A fork may give no result for a record, or many.
func ExampleForked_Join() {
	flow := flowengine.Must(flowengine.From[string]().
		Parallel(
			flowengine.From[string]().Filter(func(line string) bool { return len(line) < 4 }).Map(strings.ToUpper),
			flowengine.From[string]().FlatMap(strings.Fields),
		).
		Join(nil, func(all []string, one string) []string { return append(all, one) }).
		Close("variants"))

	fmt.Println(flow.Collect(context.Background(), "tea", "green tea"))
	// Output: [[TEA tea] [green tea]] <nil>
}

func ExampleSteps_Loop() {
	flow := flowengine.Must(flowengine.From[int]().
		Map(func(n int) int { return 2 * n }).Named("double").
		Loop("double", func(n int) bool { return n < 100 }).
		Close("past_100"))

	fmt.Println(flow.Collect(context.Background(), 1, 30, 70))
	fmt.Println(flow.Collect(context.Background(), 0))
	// Output:
	// [128 120 140] <nil>
	// [] step "loop": a record has looped too often: the loop to "double" has sent it back 10000 times
}

func ExampleSteps_Close() {
	_, err := flowengine.From[int]().
		Map(func(n int) int { return 2 * n }).Named("double").
		Loop("doubel", func(n int) bool { return n < 100 }).
		Close("past_100")

	fmt.Println(err)
	// Output: flow "past_100": step "loop": it loops to "doubel", and no step before it has that name: did you mean double?
}

func ExampleSteps_CloseWith() {
	flow := flowengine.Must(flowengine.From[string]().
		Map(strings.ToUpper).
		CloseWith("shout", func(_ context.Context, word string) error {
			_, err := fmt.Println(word)
			return err
		}))

	ctx := context.Background()
	fmt.Println(flow.Offer(ctx, "hello", "world").Wait(ctx))
	// Output:
	// HELLO
	// WORLD
	// <nil>
}

func ExampleSteps_CloseWithBatch() {
	flow := flowengine.Must(flowengine.From[int]().
		CloseWithBatch("insert", func(_ context.Context, rows []int) error {
			_, err := fmt.Println("insert", rows)
			return err
		}, flowengine.BatchSize(2)))

	ctx := context.Background()
	fmt.Println(flow.Offer(ctx, 1, 2, 3, 4, 5).Wait(ctx))
	// Output:
	// insert [1 2]
	// insert [3 4]
	// insert [5]
	// <nil>
}

func ExampleFlow_Mermaid() {
	flow := flowengine.Must(flowengine.From[int]().
		Conditions(
			flowengine.Match(func(n int) bool { return n%2 == 0 }, flowengine.From[int]().Map(func(n int) int { return n / 2 }).Named("halve")),
			flowengine.Others(flowengine.From[int]().Map(func(n int) int { return 3*n + 1 }).Named("triple")),
		).Named("even").
		Loop("even", func(n int) bool { return n > 1 }).
		Close("collatz"))

	fmt.Print(flow.Mermaid())
	// Output:
	// flowchart TD
	//     s0{"conditions: even"}
	//     s1["map: halve"]
	//     s2["map: triple"]
	//     s3{"loop"}
	//     s4(["close"])
	//     s0 -->|match 1| s1
	//     s0 -->|others| s2
	//     s1 --> s3
	//     s2 --> s3
	//     s3 -->|again| s0
	//     s3 --> s4
}
