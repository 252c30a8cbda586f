package secure

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestGenerateKeepsWhatIsThere(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "secrets")
	hosts := []string{"node1", "*.weir.svc", "10.0.0.7"}
	if made, err := Generate(dir, hosts); err != nil || len(made) != 5 {
		t.Fatal(made, err)
	}
	if info, err := os.Stat(filepath.Join(dir, KeyFile)); err != nil || info.Mode().Perm()&0o007 != 0 {
		t.Errorf("others may read the key: %v %v", info.Mode(), err)
	}
	if err := os.Remove(filepath.Join(dir, ReadTokenFile)); err != nil {
		t.Fatal(err)
	}
	if made, err := Generate(dir, append(hosts, "a.weir.svc")); err != nil || !slices.Equal(made, []string{ReadTokenFile}) {
		t.Errorf("a second run made %v: %v", made, err)
	}
	if _, err := Generate(dir, []string{"node2"}); err == nil || !strings.Contains(err.Error(), "is not for node2") {
		t.Errorf("with another host: %v", err)
	}
	if _, err := Generate(t.TempDir(), []string{"node1:7070"}); err == nil || !strings.Contains(err.Error(), "not a host's name") {
		t.Errorf("with a port: %v", err)
	}
}

func TestTokensAsPeopleSaveThem(t *testing.T) {
	const a, b = "0123456789abcdef", "fedcba9876543210"
	for _, text := range []string{a + "\n" + b + "\n", "\ufeff" + a + "\r\n\r\n" + b, " " + a + ", " + b} {
		path := filepath.Join(t.TempDir(), "token")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		data, err := ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if tokens, err := ParseTokens(string(data)); !slices.Equal(tokens, []string{a, b}) {
			t.Errorf("%q gave %q: %v", text, tokens, err)
		}
	}
	for _, text := range []string{"", "\n", a[1:], a + "é", strings.Repeat(a, 65)} {
		if _, err := ParseTokens(text); err == nil || strings.Contains(err.Error(), a[1:]) {
			t.Errorf("%q gave the error %v", text, err)
		}
	}
}
