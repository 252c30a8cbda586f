package sql_test

import (
	"log"
	"os"
	"testing"
)

// TestMain keeps files in memory where the system offers that. No test here loses
// power, and on a disk they spend most of their time in syncs.
func TestMain(m *testing.M) {
	if os.Getenv("TMPDIR") != "" {
		m.Run()
		return
	}
	if dir, err := os.MkdirTemp("/dev/shm", "weir-sql-"); err == nil {
		defer func() { _ = os.RemoveAll(dir) }() // Each test has removed its own files.
		if err := os.Setenv("TMPDIR", dir); err != nil {
			log.Print(err)
		}
	}
	m.Run()
}
