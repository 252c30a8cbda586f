//go:build unix

package kafka_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestUpdatesReplaceAndDeleteByKey(t *testing.T) {
	t.Parallel()
	for _, delivery := range []string{"exactly_once", "at_least_once"} {
		t.Run(delivery, func(t *testing.T) {
			j := newJob(t, 2)
			j.writeTo(j.NewTopic(3))
			j.sink["delivery"], j.query = delivery, "SELECT id % 3 AS bucket, COUNT(*) AS n FROM events GROUP BY 1 HAVING n < 3"
			j.run().WantFailure("the sink can only append", "a kafka one with a 'key'")
			j.sink["key"] = "n"
			j.run().WantFailure("updated by (bucket)", "write 'key' = 'bucket'")
			j.sink["key"] = "bucket"
			j.run()
			want := map[string]string{}
			for round, keys := range [][]int{{0, 1, 2}, {0, 1}, {0}} {
				for _, key := range keys {
					j.Produce(j.in, key%2, ids(3*round+key, 3*round+key+1)...)
					if want[fmt.Sprint(key)] = fmt.Sprintf(`{"bucket":%d,"n":%d}`, key, round+1); round == 2 {
						want[fmt.Sprint(key)] = "NULL"
					}
				}
				got := map[string]string{}
				for _, record := range j.Await(j.out, []int{3, 5, 6}[round]) {
					got[record.Key] = record.Value
				}
				if round == 2 {
					if sizes := string(j.Kcat("", "-C", "-e", "-q", "-Z", "-t", j.out, "-f", `%k=%S `)); strings.Contains(sizes, "0=-1 ") {
						got["0"] = "NULL"
					}
				}
				if !maps.Equal(got, want) {
					t.Fatalf("after round %d the topic has %v, want %v", round, got, want)
				}
			}
		})
	}
}
