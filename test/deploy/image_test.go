//go:build unix

package deploy_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weirstream/weir/test/internal/weir"
)

var buildImage = flag.Bool("deploy.buildah", false, "build the image from a binary with buildah, and run it, which needs root")

type dockerfile struct {
	entrypoint []string
	env        map[string]string
	// owned has the directories that the image's user can write to.
	owned []string
}

func readDockerfile(t *testing.T) dockerfile {
	t.Helper()
	file, owner := dockerfile{env: map[string]string{}}, map[string][]string{}
	for line := range strings.Lines(read(t, inRepository(t, "deploy/Dockerfile"))) {
		instruction, rest, _ := strings.Cut(line, " ")
		switch words := strings.Fields(rest); instruction {
		case "ENTRYPOINT":
			file.entrypoint = decode[[]string](t, rest)
		case "ENV":
			for _, word := range words {
				name, value, _ := strings.Cut(word, "=")
				file.env[name] = value
			}
		case "COPY":
			owner[words[1]] = append(owner[words[1]], words[len(words)-1])
		case "USER":
			file.owned = owner["--chown="+words[0]]
		}
	}
	return file
}

func TestImageHasWhatTheCompilerNeeds(t *testing.T) {
	t.Parallel()
	list := func(args ...string) []string {
		command := tool(t, "go", append([]string{"list"}, args...)...)
		command.Dir = weir.Root(t)
		return strings.Fields(output(t, command))
	}
	version := strings.Split(list("-m", "-f", "{{.GoVersion}}")[0], ".")
	if image := "golang:" + version[0] + "." + version[1] + " "; !strings.Contains(read(t, inRepository(t, "deploy/Dockerfile")), image) {
		t.Errorf("go.mod needs %s", image)
	}
	let := strings.Fields(read(t, inRepository(t, ".dockerignore")))
	for _, pkg := range list("-deps", "-f", "{{if .Module}}{{if .Module.Main}}{{.ImportPath}}{{end}}{{end}}", "./cmd/weir") {
		if folder, _, _ := strings.Cut(strings.TrimPrefix(pkg, modulePath+"/"), "/"); !slices.Contains(let, "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", pkg)
		}
	}
}

func TestImageBuildsAndRuns(t *testing.T) {
	if !*buildImage {
		t.Skip("it needs -deploy.buildah")
	}
	context, storage := t.TempDir(), t.TempDir()
	buildah := func(args ...string) string {
		command := tool(t, "buildah", append([]string{"--root", storage + "/root", "--runroot", storage + "/run", "--storage-driver", "vfs"}, args...)...)
		command.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot")
		return strings.TrimSpace(output(t, command))
	}
	write(t, context, "weir", read(t, weir.Binary(t)))
	write(t, context, "ca-certificates.crt", "roots")
	buildah("build", "--pull-never", "--file", inRepository(t, "deploy/Dockerfile"), "--target", "prebuilt", "--tag", weirImage, context)
	container := buildah("from", "--pull-never", weirImage)
	root := buildah("mount", container)
	for _, dir := range readDockerfile(t).owned {
		buildah("run", container, "--", "weir", "secrets", dir)
		info, err := os.Stat(filepath.Join(root, dir, "token"))
		must(t, err)
		if info.Sys().(*syscall.Stat_t).Uid == 0 {
			t.Errorf("weir wrote to %s as root", dir)
		}
	}
}
