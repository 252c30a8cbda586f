//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"testing"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

// serve runs as a test, since that is what a broker reports its failures to, and is cleaned up by.
func serve() {
	// Ctrl-C ends the input too, and the broker's data must still be deleted.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	hold := func(t *testing.T) {
		b := broker.Start(t)
		if !b.Real() {
			t.Fatal("WEIR_TEST_KAFKA names no directory with Kafka's jars: test/internal/broker/pom.xml fetches them")
		}
		fmt.Println(b.Address)
		_, err := io.Copy(io.Discard, os.Stdin)
		cluster.Must(t, err)
	}
	testing.Main(regexp.MatchString, []testing.InternalTest{{Name: "broker", F: hold}}, nil, nil)
}
