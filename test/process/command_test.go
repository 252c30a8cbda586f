//go:build unix

package process_test

import (
	"strings"
	"testing"
)

func TestCommandLineDescribesItself(t *testing.T) {
	w := newWorkspace(t)
	for command, want := range map[string]string{
		"--help":              "Run a SQL script",
		"run --help":          "--data-dir directory",
		"--version":           "weir version ",
		"completion bash":     "__start_weir",
		"completion zsh":      "#compdef weir",
		"completion fish":     "complete -c weir",
		"__complete run --da": "--data-dir",
		"__complete run jo":   "sql\n",
	} {
		if got := w.weir(strings.Fields(command)...).WantSuccess().Stdout.String(); !strings.Contains(got, want) {
			t.Errorf("weir %s does not say %q:\n%s", command, want, got)
		}
	}
}

func TestMistypedCommandGetsAdvice(t *testing.T) {
	w := newWorkspace(t)
	w.write("job.sql", copyJob)
	for command, want := range map[string]string{
		"rnu job.sql":                    "Did you mean this?\n\trun",
		"job.sql":                        "weir run job.sql",
		"run":                            "give one script to run",
		"run other.sql":                  "cannot read the script",
		"run --datadir state job.sql":    "did you mean --data-dir?",
		"run --memory 64 job.sql":        "give a size of at least 32MiB",
		"run --data-dir job.sql job.sql": "cannot use job.sql as the data directory",
	} {
		w.weir(strings.Fields(command)...).WantFailure(want)
	}
}

func TestEnvironmentStandsInForAFlag(t *testing.T) {
	w := newWorkspace(t)
	want := w.prepareCopy(3)
	w.command("run", "job.sql").With("WEIR_DATA_DIR=state").Run().WantSuccess()
	w.command(resumeArgs...).With("WEIR_DATA_DIR=elsewhere").Run().WantSuccess("It resumed")
	w.command(resumeArgs...).With("WEIR_MEMORY=lots").Run().WantFailure(`invalid value "lots" in WEIR_MEMORY`)
	w.wantRows("out", want)
}

func TestScriptCanComeFromStandardInput(t *testing.T) {
	w := newWorkspace(t)
	want := w.preparePrint(3)
	p := w.command("run", "-")
	p.Cmd.Stdin = strings.NewReader(w.read("job.sql"))
	w.wantSame(p.Run().WantSuccess().Stdout.Lines(), want)
}

func TestScriptWithNoQuerySaysSo(t *testing.T) {
	w := newWorkspace(t)
	w.write("job.sql", "")
	w.resume().WantSuccess("job.sql has no query")
	w.write("job.sql", "SHOW TABLES")
	if said := w.resume().WantSuccess().Stderr.String(); said != "" {
		t.Errorf("with an answer to print, it says: %s", said)
	}
}
