package cmd

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/secure"
)

func newSecrets() *cobra.Command {
	command := &cobra.Command{
		Use:   "secrets DIR [--host NAMES]",
		Short: "Make the tokens and the certificate for a cluster",
		Long: "Make the files that a directory lacks: token, read-token, ca.crt, tls.crt and tls.key.\n" +
			"The certificate lasts ten years, and is for weir, localhost, loopback and each --host.",
		Example: "  weir secrets secrets --host node1,node2,10.0.0.7",
		Args:    takes(1, 1, "give a directory"),
	}
	hosts := command.Flags().StringSlice("host", nil, "further `names` and addresses that the certificate is for")
	command.RunE = func(_ *cobra.Command, args []string) error {
		made, err := secure.Generate(args[0], *hosts)
		if len(made) > 0 {
			fmt.Fprintf(os.Stderr, "Made %s in %s.\n", strings.Join(made, ", "), args[0])
		} else if err == nil {
			fmt.Fprintf(os.Stderr, "%s has all the secrets already.\n", args[0])
		}
		return err
	}
	return command
}
