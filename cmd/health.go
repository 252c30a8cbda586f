package cmd

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/render"
)

func newHealth() *cobra.Command {
	command := &cobra.Command{
		Use:               "health [--http ADDR]",
		Short:             "Exit with 0 if a server is ready",
		Long:              "Ask a server's /readyz, and exit with 0 if it is ready: a health check for an image that has no curl.",
		Args:              takes(0, 0, "give only flags"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	address := command.Flags().String("http", "127.0.0.1:7071", "the server's `address` for HTTP")
	readTLS := clientTLS(command.Flags())
	command.RunE = func(*cobra.Command, []string) error {
		settings, err := readTLS()
		if err != nil {
			return err
		}
		host, port, err := net.SplitHostPort(*address)
		if err != nil {
			return fmt.Errorf("--http: %w", err)
		}
		// In a server's environment, the address is the one that it listens on.
		if net.ParseIP(cmp.Or(host, "::")).IsUnspecified() {
			host = "127.0.0.1"
		}
		scheme := "http"
		if settings != nil {
			scheme = "https"
		}
		web := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: settings}}
		response, err := web.Get(scheme + "://" + net.JoinHostPort(host, port) + "/readyz")
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }() // It has been read.
		reason, err := io.ReadAll(io.LimitReader(response.Body, 1<<10))
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("not ready: %s", render.SafeText(strings.TrimSpace(string(reason))))
		}
		return err
	}
	return command
}
