package cmd

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/node"
	"github.com/weirstream/weir/router"
)

// serverFlags are those that nodes and routers both take.
type serverFlags struct {
	etcd      []string
	ports     router.Ports
	advertise string
	memory    byteSize
	logFormat string
	security  node.Security
}

// server makes a command run until a signal, which is no failure.
func (f *serverFlags) server(command *cobra.Command, run func(ctx context.Context, stateBytes int64, log *slog.Logger) error) *cobra.Command {
	flags := command.Flags()
	f.memory.least = leastMemory
	flags.StringSliceVar(&f.etcd, "etcd", nil, "the cluster's etcd: `endpoints`, each host:port or a URL, with commas between")
	flags.StringVar(&f.ports.Listen, "listen", "127.0.0.1:7070", "the `address` for gRPC; port 0 picks a free one")
	flags.StringVar(&f.ports.HTTP, "http", "127.0.0.1:7071", "the `address` for the dashboard, /metrics, /healthz and /readyz")
	flags.StringVar(&f.ports.PG, "pg", "127.0.0.1:7072", "the `address` for psql and other clients of PostgreSQL")
	flags.StringVar(&f.advertise, "advertise", "", "the `host`, or host:port, at which others reach --listen")
	flags.Var(&f.memory, "memory", "the most memory to use (default 80% of the cgroup's or machine's)")
	flags.StringVar(&f.logFormat, "log-format", "text", "the `format` of logs: text or json")
	readSecurity := serverSecurity(flags)
	command.Args, command.ValidArgsFunction = takes(0, 0, "give only flags"), cobra.NoFileCompletions
	command.RunE = func(*cobra.Command, []string) error {
		log, err := newLogger(f.logFormat)
		if err != nil {
			return err
		}
		if f.security, err = readSecurity(); err != nil {
			return err
		}
		stateBytes, err := limitMemory(f.memory.bytes)
		if err != nil {
			return err
		}
		ctx, stop := untilSignal()
		defer stop()
		return run(ctx, stateBytes, log)
	}
	return command
}

func newLogger(format string) (*slog.Logger, error) {
	switch format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, nil)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, nil)), nil
	default:
		return nil, fmt.Errorf("%q is not a --log-format: give text or json", format)
	}
}

// roomFor returns how many bytes of submitted rows may be on their way. Each is held
// several times over, and more than this would only wait longer.
func roomFor(stateBytes int64) int64 { return min(stateBytes/8, 256<<20) }

func newNode(set extension.Set) *cobra.Command {
	var f serverFlags
	config := node.Config{Set: set}
	command := &cobra.Command{
		Use:   "node --name NAME --data-dir DIR [--etcd URLS --store URL]",
		Short: "Run a worker, or a whole cluster of one",
		Long: "Run a worker. With no --etcd it is a whole cluster, which keeps everything in its data\n" +
			"directory. With --etcd and --store it joins the other nodes that have the same two.",
		Example: "  weir node --name n1 --data-dir state\n  weir node --name n2 --data-dir state --etcd etcd:2379 --store s3://bucket/weir",
	}
	host, _ := os.Hostname() // Without one, the node asks for a name.
	flags := command.Flags()
	flags.StringVar(&config.Name, "name", host, "the node's `name`, which no other in the cluster may have")
	flags.StringVar(&config.DataDir, "data-dir", "weir-data", "the `directory` for the node's own files")
	flags.StringVar(&config.Store, "store", "", "where checkpoints and logs live: a `directory` that all nodes share, or s3://bucket/prefix")
	flags.StringVar(&config.Files, "files", "", "the one `directory`, shared by all nodes, that SQL may read and write (default none)")
	flags.StringSliceVar(&config.S3, "s3", nil, "the `prefixes`, as s3://bucket/prefix, that SQL may read and write (default none)")
	flags.StringSliceVar(&config.SecretEnv, "secret-env", nil, "the `names` of environment variables that SQL may give as ${NAME} (default none)")
	flags.StringVar(&config.Gossip, "gossip", "127.0.0.1:7073", "the `address` for gossip between nodes, by TCP and UDP")
	flags.StringVar(&config.Zone, "zone", "", "the `name` of what may fail together with this node, such as a rack")
	flags.Float64Var(&config.Weight, "weight", 1, "the node's `share` of partitions, against the others'")
	moveRate := byteSize{bytes: 128 << 20, least: 1 << 10}
	flags.Var(&moveRate, "move-rate", "the most state to copy in a second, for moves and new followers")
	flags.BoolVar(&config.Compact, "etcd-compact", true, "as leader, discard etcd's old history; set it to false if something else does")
	_, _ = command.MarkFlagDirname("data-dir"), command.MarkFlagDirname("files") // The flags exist.
	return f.server(command, func(ctx context.Context, stateBytes int64, log *slog.Logger) error {
		config.Etcd, config.Ports, config.Security, config.Advertise, config.MoveRate = f.etcd, f.ports, f.security, f.advertise, moveRate.bytes
		config.StateBytes, config.RoomBytes, config.Log, config.Stdout = stateBytes, roomFor(stateBytes), log, os.Stdout
		return node.Run(ctx, config)
	})
}

func newRouter(set extension.Set) *cobra.Command {
	var f serverFlags
	command := &cobra.Command{
		Use:   "router --etcd URLS",
		Short: "Run a stateless front door to a cluster",
		Long: "Run a stateless front door, which sends rows to their owners, runs SQL on stored tables,\n" +
			"and sends other SQL to the leader.",
		Example: "  weir router --etcd etcd:2379",
	}
	return f.server(command, func(ctx context.Context, stateBytes int64, log *slog.Logger) error {
		if len(f.etcd) == 0 {
			return fmt.Errorf("a router needs the cluster's etcd: weir %s", command.Use)
		}
		return node.RunRouter(ctx, node.Config{Etcd: f.etcd, Ports: f.ports, Security: f.security, StateBytes: stateBytes, RoomBytes: roomFor(stateBytes), Log: log, Set: set})
	})
}
