//go:build unix

package kafka_test

import (
	"maps"
	"testing"
)

func TestAMessageOfCSVIsOneRowWithItsLineBreaks(t *testing.T) {
	j := newJob(t, 1)
	j.columns, j.query = "id INT, n BIGINT METADATA FROM 'offset', note VARCHAR", "SELECT id, note, n FROM events"
	j.source["format"], j.source["csv.delimiter"], j.source["bad_data"] = "csv", ";", "reject"
	j.sink["format"], j.sink["key"] = "csv", "id,note"
	j.Produce(j.in, 0, "1;\"a\nb\"\n", "2;\"open", "3;c\n4;d", "5;=e")
	p, got := j.run(), map[string]string{}
	for _, record := range j.Await(j.out, 2) {
		got[record.Key] = record.Value
	}
	interrupt(t, p, "2 bad")
	if want := map[string]string{"1,\"a\nb\"": "1,\"a\nb\",0", "5,'=e": "5,'=e,3"}; !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
