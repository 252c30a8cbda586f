// This program is in a module of its own. It passes the names of a cluster's nodes through a flow.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/weirstream/weir/flowengine"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
)

func main() {
	weir, err := client.Dial(os.Args[1], client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	cluster, err := weir.Status(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	flow := flowengine.Must(flowengine.From[*weirv1.Node]().Map((*weirv1.Node).GetName).Map(strings.ToUpper).Close("names"))
	names, err := flow.Collect(context.Background(), cluster.Nodes...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(names)
}
