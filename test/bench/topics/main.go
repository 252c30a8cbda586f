//go:build unix

// Topics holds a broker for kafka.py, and fills and reads its topics. It knows nothing of the queries.
//
//	topics serve                                 print a new broker's address, and keep it until the input ends
//	topics create ADDRESS TOPIC PARTITIONS
//	topics append ADDRESS TOPIC PARTITION FILE…  make a record of each line, and print how many there were
//	topics await  ADDRESS TOPIC COUNT            wait for so many committed records, and print the seconds that counting took
//	topics read   ADDRESS TOPIC                  print the committed records
//	topics delete ADDRESS TOPIC
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// batchBytes is the default batch.size of Kafka's own producer.
const batchBytes = 16 << 10

var errUsage = errors.New("wrong arguments: see go doc ./test/bench/topics")

func main() {
	log.SetFlags(0)
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		serve()
	} else if len(os.Args) < 4 {
		log.Fatal(errUsage)
	} else if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		log.Fatalf("%s %s: %v", os.Args[1], os.Args[3], err)
	}
}

func run(ctx context.Context, verb, address, name string, args []string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.MetadataMinAge(pollEvery),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(batchBytes),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	if err != nil {
		return err
	}
	defer client.Close()
	t := topic{name: name, client: client, admin: kadm.NewClient(client)}
	switch {
	case verb == "read":
		return t.print(ctx)
	case verb == "delete":
		_, err := t.admin.DeleteTopic(ctx, name)
		return err
	case len(args) == 0:
		return errUsage
	}
	number, err := strconv.Atoi(args[0])
	switch {
	case err != nil:
		return err
	case verb == "create":
		return t.create(ctx, number)
	case verb == "append":
		lines, err := t.append(ctx, number, args[1:])
		fmt.Println(lines)
		return err
	case verb == "await":
		counting, err := t.await(ctx, int64(number))
		fmt.Println(counting.Seconds())
		return err
	}
	return errUsage
}
