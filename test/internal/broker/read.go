//go:build unix

package broker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/test/internal/cluster"
)

// Record is one that a consumer has read. A null key or value is empty.
type Record struct {
	Partition int    `json:"partition"`
	Offset    int64  `json:"offset"`
	Key       string `json:"key"`
	Value     string `json:"payload"`
	// Headers has names and values in turn.
	Headers []string `json:"headers"`
}

// Values returns those of some records.
func Values(records []Record) []string {
	values := make([]string, len(records))
	for i, record := range records {
		values[i] = record.Value
	}
	return values
}

// Read returns what a read_committed consumer now finds in a topic, by partition and then by
// offset. A real broker is read by kcat, which shares no code with Weir.
func (c *Client) Read(topic string) []Record {
	c.t.Helper()
	c.Ends(topic) // The topic may be about to be created.
	read := c.consume
	if c.broker.Real() {
		read = c.cat
	}
	records := read(topic)
	slices.SortStableFunc(records, func(a, b Record) int { return cmp.Compare(a.Partition, b.Partition) })
	return records
}

// Await is Read, once that returns at least count records.
func (c *Client) Await(topic string, count int) (records []Record) {
	c.t.Helper()
	cluster.Eventually(c.t, func() error {
		// Offsets cost far less to ask for than records.
		var offsets int64
		for _, end := range c.Ends(topic) {
			offsets += end
		}
		if offsets < int64(count) {
			return fmt.Errorf("%s has %d offsets, want %d records", topic, offsets, count)
		} else if records = c.Read(topic); len(records) < count {
			return fmt.Errorf("%s has %d committed records, want %d", topic, len(records), count)
		}
		return nil
	})
	return records
}

// Kcat runs that program on the broker, and returns what it prints. Without it the test is skipped.
func (c *Client) Kcat(input string, args ...string) []byte {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), cluster.Patience)
	defer cancel()
	// An empty -F keeps out the user's own settings.
	command := exec.CommandContext(ctx, cluster.Program(c.t, "kcat"), append([]string{"-F", "/dev/null", "-q", "-b", c.broker.Address}, args...)...)
	var complaint strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", command, err, &complaint)
	}
	return output
}

func (c *Client) cat(topic string) (records []Record) {
	c.t.Helper()
	output := c.Kcat("", "-C", "-t", topic, "-o", "beginning", "-e", "-J", "-X", "isolation.level=read_committed", "-X", "fetch.wait.max.ms=5")
	for line := range bytes.Lines(output) {
		var record Record
		cluster.Must(c.t, json.Unmarshal(line, &record))
		records = append(records, record)
	}
	return records
}

func (c *Client) consume(topic string) (records []Record) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), cluster.Patience)
	defer cancel()
	starts, err := c.Admin.ListStartOffsets(ctx, topic)
	cluster.Must(c.t, err)
	stable, err := c.Admin.ListCommittedOffsets(ctx, topic)
	cluster.Must(c.t, err)
	unread := map[int32]int64{}
	for partition, end := range stable[topic] {
		if end.Offset > starts[topic][partition].Offset {
			unread[partition] = end.Offset
		}
	}
	consumer, err := kgo.NewClient(kgo.SeedBrokers(c.broker.Address), kgo.ConsumeTopics(topic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	cluster.Must(c.t, err)
	defer consumer.Close()
	for len(unread) > 0 {
		fetches := consumer.PollFetches(ctx)
		cluster.Must(c.t, fetches.Err())
		for r := range fetches.RecordsAll() {
			if r.Offset+1 >= unread[r.Partition] {
				delete(unread, r.Partition)
			}
			if r.Attrs.IsControl() {
				continue
			}
			record := Record{Partition: int(r.Partition), Offset: r.Offset, Key: string(r.Key), Value: string(r.Value)}
			for _, header := range r.Headers {
				record.Headers = append(record.Headers, header.Key, string(header.Value))
			}
			records = append(records, record)
		}
	}
	return records
}
