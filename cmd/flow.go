package cmd

import "github.com/spf13/cobra"

func newFlow() *cobra.Command {
	return &cobra.Command{Use: "flow", Short: "Offer records to Go flows, and operate their runs"}
}
