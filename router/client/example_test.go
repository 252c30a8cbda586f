package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weirstream/weir/router/client"
)

func ExampleClient_Execute() {
	address, stop := startServer() // Such as 127.0.0.1:7070.
	defer stop()
	weir, err := client.Dial(address, client.Options{})
	check(err)
	defer func() { check(weir.Close()) }()

	for part, err := range weir.Execute(context.Background(), "SHOW TABLES") {
		check(err)
		fmt.Printf("%s", part.Rows)
	}
	// Output: {"name":"t"}
}

func ExampleWriter() {
	address, stop := startServer() // It has the table t (id BIGINT).
	defer stop()
	weir, err := client.Dial(address, client.Options{})
	check(err)
	defer func() { check(weir.Close()) }()

	ctx := context.Background()
	writer, err := weir.NewWriter(ctx, "t", client.WriterOptions{})
	check(err)
	for _, line := range []string{`{"id": 1}`, `{"id": "two"}`, `{"id": 3}`} {
		check(writer.Write(ctx, []byte(line)))
	}
	result, err := writer.Close(ctx)
	fmt.Println(result.Stored, "rows are durable; all is well:", err == nil)
	for _, refusal := range result.Refused {
		fmt.Println("line", refusal.Line, "has a bad", refusal.Column)
	}
	// Output:
	// 2 rows are durable; all is well: false
	// line 2 has a bad id
}

func ExampleClient_Tail() {
	address, stop := startServer()
	defer stop()
	weir, err := client.Dial(address, client.Options{})
	check(err)
	defer func() { check(weir.Close()) }()

	var cursor client.Cursor // Save it with your results, to go on from it later.
	for rows, err := range weir.Tail(context.Background(), "t", client.TailOptions{FromStart: true, Cursor: &cursor}) {
		check(err)
		fmt.Printf("%s", rows.Lines)
		break
	}
	fmt.Println("next:", cursor.Offsets)
	// Output:
	// {"id":1}
	// next: map[0:1]
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
