// Package cmd is Weir's command line: flags, signals, progress and exit codes.
// The work itself is package node's.
package cmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/internal/suggest"
	"github.com/weirstream/weir/node"
)

// Main runs the command that the process's arguments name, and exits. parts are the flows
// and SQL functions that the binary adds to Weir.
func Main(parts ...extension.Part) {
	err := execute(os.Args[1:], parts)
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func execute(args []string, parts []extension.Part) error {
	set, err := node.Register(parts...)
	if err != nil {
		return err
	}
	root := newRoot(set)
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") && strings.EqualFold(filepath.Ext(args[0]), ".sql") {
		return fmt.Errorf("%s is not a command: to run it, type weir run %s", args[0], strings.Join(args, " "))
	}
	root.SetArgs(args)
	return root.Execute()
}

// exitCode ends the process with nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func newRoot(set extension.Set) *cobra.Command {
	root := &cobra.Command{
		Use:   "weir",
		Short: "Weir runs streaming SQL, exactly once",
		Long: "Weir runs streaming SQL over partitioned state, exactly once.\n\n" +
			"Every flag can be set in the environment too: --data-dir is WEIR_DATA_DIR.",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(c *cobra.Command, _ []string) error { return readEnvironment(c.Flags()) },
	}
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(newDemo(), newRun(set), withDemo(newNode(set)), withDemo(newRouter(set)), newSQL(), newSubmit(), newTail(), newFlow(), newStatus(), newRebalance(), newDrain())
	root.AddCommand(newSecrets(), newHealth(), newBackup(), newRestore())
	return root
}

// twin returns the name of a flag's in the environment.
func twin(flag string) string { return "WEIR_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_")) }

// readEnvironment gives each flag that was not typed the value of its twin.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := twin(f.Name)
		if value := os.Getenv(name); value != "" && !f.Changed {
			if invalid := f.Value.Set(value); invalid != nil {
				err = fmt.Errorf("invalid value %q in %s: %w", value, name, invalid)
			}
		}
	})
	return err
}

func explainFlag(c *cobra.Command, err error) error {
	hint := "see " + c.CommandPath() + " --help"
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		c.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		hint = suggest.Hint("--"+unknown.GetSpecifiedName(), names, hint)
	}
	return fmt.Errorf("%w: %s", err, hint)
}

// version is what the Go tool stamped into the binary: a tag, or a commit's date and hash.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	return strings.Trim(info.Main.Version, "()") + " (" + info.GoVersion + ")"
}
