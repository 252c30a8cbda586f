//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	pollEvery = 50 * time.Millisecond
	// patience only turns a hang into a failure.
	patience = 2 * time.Minute
)

type topic struct {
	name   string
	client *kgo.Client
	admin  *kadm.Client
	// reached has, for each partition that is being read, the offset to be read next.
	reached map[int32]int64
}

// create returns once every partition answers.
func (t *topic) create(ctx context.Context, partitions int) error {
	if _, err := t.admin.CreateTopic(ctx, int32(partitions), 1, nil, t.name); err != nil {
		return err
	}
	for start := time.Now(); ; time.Sleep(pollEvery) {
		if _, err := t.committed(ctx); err == nil || time.Since(start) > patience {
			return err
		}
	}
}

func (t *topic) append(ctx context.Context, partition int, files []string) (lines int, _ error) {
	sent := kgo.AbortingFirstErrPromise(t.client)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return lines, err
		}
		for line := range bytes.Lines(text) {
			t.client.Produce(ctx, &kgo.Record{Topic: t.name, Partition: int32(partition), Value: bytes.TrimSpace(line)}, sent.Promise())
			lines++
		}
	}
	return lines, sent.Err()
}

// committed returns the offset of each partition before which no transaction is open.
func (t *topic) committed(ctx context.Context) (map[int32]kadm.ListedOffset, error) {
	listed, err := t.admin.ListCommittedOffsets(ctx, t.name)
	return listed[t.name], errors.Join(err, listed.Error())
}

// read goes on from its last call, at least as far as some offsets.
func (t *topic) read(ctx context.Context, ends map[int32]kadm.ListedOffset, each func(value []byte)) error {
	if t.reached == nil {
		t.reached = map[int32]int64{}
		t.client.AddConsumeTopics(t.name)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for partition, end := range ends {
		for t.reached[partition] < end.Offset {
			fetches := t.client.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return err
			}
			for record := range fetches.RecordsAll() {
				if t.reached[record.Partition] = record.Offset + 1; !record.Attrs.IsControl() {
					each(record.Value)
				}
			}
		}
	}
	return nil
}

func (t *topic) print(ctx context.Context) error {
	ends, err := t.committed(ctx)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(os.Stdout, 1<<20)
	err = t.read(ctx, ends, func(value []byte) {
		_, _ = out.Write(value) // Flush has the error.
		_ = out.WriteByte('\n')
	})
	return errors.Join(err, out.Flush())
}

// await reads nothing until there are enough offsets, so as to leave the cores to the writer. It must
// then count, since the end of a transaction takes an offset too. It returns how long the last count took.
func (t *topic) await(ctx context.Context, want int64) (time.Duration, error) {
	var records, most int64
	for grew := time.Now(); time.Since(grew) < patience; time.Sleep(pollEvery) {
		ends, err := t.committed(ctx)
		if err != nil {
			return 0, err
		}
		var offsets int64
		for _, end := range ends {
			offsets += end.Offset
		}
		if offsets > most {
			most, grew = offsets, time.Now()
		}
		if offsets >= want {
			start := time.Now()
			if err := t.read(ctx, ends, func([]byte) { records++ }); err != nil || records >= want {
				return time.Since(start), err
			}
		}
	}
	return 0, fmt.Errorf("it has stayed at %d offsets for %s, and wants %d records", most, patience, want)
}
