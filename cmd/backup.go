package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/internal/disk"
	"github.com/weirstream/weir/router/client"
)

func newBackup() *cobra.Command {
	backup := &cobra.Command{
		Use:   "backup [--server ADDR] FILE|-",
		Short: "Copy a running cluster's catalog and state to a file",
		Long: "Write one tar file with a running cluster's catalog and state as of one moment, for weir restore.\n" +
			"Writes go on meanwhile. An older FILE is replaced only once the new one is whole.",
		Example: "  weir backup weir.tar\n  weir backup - | zstd > weir.tar.zst",
		Args:    takes(1, 1, "give one file to write, or - for standard output"),
	}
	return remote(backup, func(server *client.Client, args []string) error {
		return interruptible(func(ctx context.Context) error {
			return writeWhole(args[0], func(to io.Writer) error { return server.Backup(ctx, to) })
		})
	})
}

// writeWhole gives a file its contents once fill has written them all. A pipe or a device gets them as they come.
func writeWhole(path string, fill func(io.Writer) error) error {
	if path == "-" {
		return writeStream(os.Stdout, fill)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(writeStream(f, fill), f.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.partial")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return disk.Fill(f, path, fill)
}

func writeStream(f *os.File, fill func(io.Writer) error) error {
	if isTerminal(f) {
		return errors.New("a backup is not for a terminal: give a file, or redirect the output. With kubectl or docker, leave out -t")
	}
	return fill(f)
}
