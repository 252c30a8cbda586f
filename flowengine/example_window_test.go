package flowengine_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/flowengine"
)

func ExampleSteps_Reduce() {
	flow := flowengine.Must(flowengine.From[int]().
		Reduce(func(sum, n int) int { return sum + n }).
		Close("sum"))

	fmt.Println(flow.Collect(context.Background(), 1, 2, 3, 4, 5))
	fmt.Println(flow.Collect(context.Background()))
	// Output:
	// [15] <nil>
	// [] <nil>
}

func ExampleSteps_Fold() {
	flow := flowengine.Must(flowengine.From[int]().
		Fold(func() int { return 100 }, func(balance, spent int) int { return balance - spent }).
		Close("balance"))

	fmt.Println(flow.Collect(context.Background(), 1, 2, 3, 4, 5))
	fmt.Println(flow.Collect(context.Background()))
	// Output:
	// [85] <nil>
	// [100] <nil>
}

func ExampleSteps_Produce() {
	flow := flowengine.Must(flowengine.From[int]().
		Produce(func(all []int) []int {
			slices.Sort(all)
			return all[:min(2, len(all))]
		}).
		Close("lowest_two"))

	fmt.Println(flow.Collect(context.Background(), 3, 1, 2))
	// Output: [[1 2]] <nil>
}

func ExampleSteps_Buffer() {
	flow := flowengine.Must(flowengine.From[int]().Buffer().Close("all"))

	fmt.Println(flow.Collect(context.Background(), 1, 2, 3, 4))
	// Output: [[1 2 3 4]] <nil>
}

func ExampleSteps_Window() {
	flow := flowengine.Must(flowengine.From[int]().
		Window(func(records []int) bool { return len(records) == 2 }).
		Fold(nil, func(text string, n int) string { return text + strconv.Itoa(n) }).
		Close("pairs"))

	results, err := flow.Collect(context.Background(), 1, 2, 3, 4, 5)
	fmt.Printf("%q %v\n", results, err)
	// Output: ["12" "34" "5"] <nil>
}

func ExampleSteps_CountWindow() {
	flow := flowengine.Must(flowengine.From[int]().CountWindow(2).Buffer().Close("pairs"))

	fmt.Println(flow.Collect(context.Background(), 1, 2, 3, 4))
	// Output: [[1 2] [3 4]] <nil>
}

func ExampleSteps_TimeWindow() {
	windows := make(chan []string, 1)
	flow := flowengine.Must(flowengine.From[string]().
		TimeWindow(time.Millisecond).Buffer().
		CloseWith("digest", func(_ context.Context, alerts []string) error {
			windows <- alerts
			return nil
		}))

	ctx := context.Background()
	session := flow.Open(ctx)
	defer session.Complete()
	if err := session.Offer(ctx, "disk", "memory"); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(<-windows) // The session is still open.
	// Output: [disk memory]
}

func ExampleSteps_KeyBy() {
	type symbol struct{ Kind, Text string }
	flow := flowengine.Must(flowengine.From[symbol]().
		KeyBy(func(s symbol) string { return s.Kind }).
		Buffer().
		Map(func(group flowengine.Keyed[string, []symbol]) string {
			var texts []string
			for _, s := range group.Value {
				texts = append(texts, s.Text)
			}
			return strings.Join(texts, ",")
		}).
		Close("by_kind"))

	results, err := flow.Collect(context.Background(),
		symbol{"num", "1"}, symbol{"alpha", "A"}, symbol{"num", "2"}, symbol{"alpha", "B"}, symbol{"num", "3"}, symbol{"alpha", "C"})
	fmt.Printf("%q %v\n", results, err)
	// Output: ["1,2,3" "A,B,C"] <nil>
}

// Before a window, each key has windows of its own.
func ExampleGrouped_CountWindow() {
	flow := flowengine.Must(flowengine.From[int]().
		KeyBy(func(n int) int { return n % 2 }).
		CountWindow(3).
		Buffer().
		Close("threes_of_a_kind"))

	fmt.Println(flow.Collect(context.Background(), 1, 2, 3, 4, 5, 6))
	// Output: [{1 [1 3 5]} {0 [2 4 6]}] <nil>
}

// After a window, the key splits each window.
func ExampleWindowed_KeyBy() {
	flow := flowengine.Must(flowengine.From[int]().
		CountWindow(3).
		KeyBy(func(n int) int { return n % 2 }).
		Buffer().
		Close("kinds_in_threes"))

	fmt.Println(flow.Collect(context.Background(), 1, 2, 3, 4, 5, 6))
	// Output: [{1 [1 3]} {0 [2]} {0 [4 6]} {1 [5]}] <nil>
}
