//go:build unix

package process_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/weir"
)

var (
	killFor  = flag.Duration("kill.for", 0, "go on killing runs, with one seed after another, for this long")
	killSeed = flag.Uint64("kill.seed", 1, "the first seed for the input and the moments of the kills")
)

const (
	// midRunKills is how many times each pipeline must be killed with some, and
	// not all, of its rows published.
	midRunKills = 3
	// maxKills is how many kills one job suffers before it is left to finish.
	maxKills = 25
)

var shopPipelines = []string{"stateless", "tumble", "hop", "sessions", "stream_join", "window_join"}

func TestKilledRunsGiveTheRowsOfAnUnbrokenOne(t *testing.T) {
	t.Parallel()
	deadline, midRun := time.Now().Add(*killFor), map[string]int{}
	tooFew := func(pipeline string) bool { return midRun[pipeline] < midRunKills }
	for seed, size := *killSeed, 150_000; !t.Failed(); seed++ {
		t.Run(fmt.Sprintf("seed=%d,size=%d", seed, size), func(t *testing.T) {
			killAndCompare(&workspace{t, t.TempDir()}, seed, size, midRun)
		})
		if !slices.ContainsFunc(shopPipelines, tooFew) {
			if time.Now().After(deadline) {
				t.Logf("kills in mid-run: %v", midRun)
				return
			}
		} else if size += size / 2; size > 5_000_000 {
			t.Fatalf("even with %d rows, too few kills fell in mid-run: %v", size, midRun)
		}
	}
}

// killAndCompare adds to midRun the times that each pipeline was killed in mid-run.
func killAndCompare(w *workspace, seed uint64, size int, midRun map[string]int) {
	random := rand.New(rand.NewPCG(seed, 0))
	w.prepareShop(random, size)

	start := time.Now()
	unbroken := w.resume().WantSuccess()
	step := time.Since(start) / maxKills
	want, setAside := map[string][]string{}, map[string][]string{}
	for _, name := range shopPipelines {
		want[name], setAside[name] = w.rows("out/"+name), w.setAside(name)
	}
	if strings.Contains(counts(unbroken)[1], " 0 ") {
		w.Fatalf("the input should have late and bad rows: %s", counts(unbroken)[1])
	}
	w.remove("state", "out")

	seen := map[string][]string{}
	spared := func(name string) bool { return midRun[name] < midRunKills && len(seen[name]) < len(want[name]) }
	for range maxKills {
		files := w.published()
		p := w.command(resumeArgs...).With(fmt.Sprint("GOMAXPROCS=", 1+random.IntN(5))).Start()
		// A quick pipeline could finish between two random kills every time, so the first are aimed.
		if i := slices.IndexFunc(shopPipelines, spared); i >= 0 {
			sink := "out/" + shopPipelines[i] + "/"
			before := countPrefixed(files, sink)
			p.Until(func() bool { return countPrefixed(w.published(), sink) > before })
		} else {
			// The other kills fall while the job restores, or publishes what the last one committed.
			if random.IntN(3) > 0 {
				w.untilPublished(p, len(files))
			}
			time.Sleep(time.Duration(random.Float64() * float64(step))) // This picks the moment; it waits for nothing.
		}
		if p.Kill().Code() != weir.Killed {
			p.WantSuccess()
			break
		}
		for _, name := range shopPipelines {
			rows := w.rows("out/" + name)
			w.wantSubset(rows, want[name])
			w.wantSubset(seen[name], rows)
			if seen[name] = rows; 0 < len(rows) && len(rows) < len(want[name]) {
				midRun[name]++
			}
		}
	}

	w.wantSame(counts(w.resume().WantSuccess()), counts(unbroken))
	for _, name := range shopPipelines {
		w.wantRows("out/"+name, want[name])
		w.wantSame(w.setAside(name), setAside[name])
	}
	w.wantNothingStaged()
}

func countPrefixed(names []string, prefix string) (count int) {
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			count++
		}
	}
	return count
}

// setAside returns a pipeline's late and rejected rows.
func (w *workspace) setAside(pipeline string) []string {
	return lines(w.read("state/pipelines/" + pipeline + "/rejected.json"))
}

func (w *workspace) wantNothingStaged() {
	w.Helper()
	files := w.files("out")
	if i := slices.IndexFunc(files, func(name string) bool { return strings.HasSuffix(name, ".staged") }); i >= 0 {
		w.Fatalf("%s was left behind", files[i])
	}
}

// prepareShop writes orders that are a little out of order, of which about 200 are
// late, 100 are malformed and 100 have a bad value.
func (w *workspace) prepareShop(random *rand.Rand, size int) {
	var orders [3]strings.Builder
	var refunds strings.Builder
	for id := range size {
		file, item := &orders[random.IntN(len(orders))], random.IntN(20)
		ms, amount := 60_000+id*10+random.IntN(1000), fmt.Sprintf("%d.%02d", random.IntN(1000), random.IntN(100))
		switch random.IntN(size / 100) {
		case 0, 1:
			ms -= 30_000
		case 2:
			amount = "free"
		case 3:
			amount = `"free"`
		}
		fmt.Fprintf(file, `{"id":%d,"user":"user-%d","item":%d,"amount":%s,"ts":%d}`+"\n", id, id/200+random.IntN(100), item, amount, ms)
		if random.IntN(25) == 0 {
			fmt.Fprintf(&refunds, `{"id":%d,"item":%d,"ts":%d}`+"\n", id, item+1, ms+5000)
		}
	}
	for i := range orders {
		w.write(fmt.Sprintf("orders/%d.json", i), orders[i].String())
	}
	w.write("refunds.json", refunds.String())
	script, err := os.ReadFile("testdata/shop.sql")
	w.must(err)
	w.write("job.sql", string(script))
}
