// This program creates a table, writes rows to it and reads them back:
//
//	go run ./examples/clients/go 127.0.0.1:7070
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/weirstream/weir/router/client"
)

const createTable = `CREATE TABLE IF NOT EXISTS go_clicks (page VARCHAR, ms BIGINT)
WITH ('connector' = 'grpc', 'key' = 'page')`

type click struct {
	Page string `json:"page"`
	MS   int64  `json:"ms"`
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("give the server's address, such as 127.0.0.1:7070")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(address string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	weir, err := client.Dial(address, client.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = weir.Close() }()
	if err := weir.Run(ctx, createTable); err != nil {
		return err
	}
	stored, err := write(ctx, weir, []click{{"/home", 12}, {"/cart", 48}, {"/home", 9}})
	if err != nil {
		return err
	}
	fmt.Println("stored", stored, "rows")

	// A tail never ends by itself, so leave it after as many rows as were written.
	var seen uint64
	for rows, err := range weir.Tail(ctx, "go_clicks", client.TailOptions{FromStart: true}) {
		if err != nil {
			return err
		}
		fmt.Printf("%s", rows.Lines)
		if seen += uint64(bytes.Count(rows.Lines, []byte("\n"))); seen >= stored {
			break
		}
	}
	return nil
}

// write returns once the clicks are durable. The writer batches, routes and retries.
func write(ctx context.Context, weir *client.Client, clicks []click) (stored uint64, _ error) {
	writer, err := weir.NewWriter(ctx, "go_clicks", client.WriterOptions{})
	if err != nil {
		return 0, err
	}
	for _, c := range clicks {
		line, err := json.Marshal(c)
		if err == nil {
			err = writer.Write(ctx, line)
		}
		if err != nil {
			result, _ := writer.Close(ctx)
			return result.Stored, err
		}
	}
	result, err := writer.Close(ctx)
	return result.Stored, err
}
