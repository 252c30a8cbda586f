//go:build unix

package deploy_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/weirstream/weir/test/internal/cluster"
)

const (
	alertsFile    = chart + "/files/alerts.yaml"
	dashboardFile = chart + "/files/dashboard.json"
)

type rules struct {
	Groups []struct {
		Rules []struct{ Alert, Expr string }
	}
}

// alerts returns the expression of each.
func alerts(t *testing.T) map[string]string {
	var file rules
	must(t, yaml.Unmarshal([]byte(read(t, inRepository(t, alertsFile))), &file))
	expressions := map[string]string{}
	for _, rule := range file.Groups[0].Rules {
		expressions[rule.Alert] = rule.Expr
	}
	return expressions
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	const cases = "testdata/alerts.yaml"
	output(t, tool(t, "promtool", "check", "rules", "--lint-fatal", inRepository(t, alertsFile)))
	output(t, tool(t, "promtool", "test", "rules", cases))
	manual := read(t, inRepository(t, "docs/deploy.md"))
	for name, expression := range alerts(t) {
		if !strings.Contains(read(t, cases), `alertname="`+name+`"`) || !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("%s must be in %s and in the manual", name, cases)
		}
		for _, s := range selector.FindAllString(expression, -1) {
			if !strings.Contains(s, `job="weir"`) {
				t.Errorf("in %s, %s would take in other releases of the chart", name, s)
			}
		}
	}
}

var selector = regexp.MustCompile(`\w+\{[^}]*\}|\bweir_\w+`)

type prometheus struct{ *container }

// startPrometheus gives it, in place of DNS, the containers that each name stands for.
func (m *machine) startPrometheus(s service, named map[string][]*container) prometheus {
	c := m.compose("prometheus", s)
	const file = "/etc/prometheus/prometheus.yaml"
	config := read(m.t, c.local(file))
	output(m.t, tool(m.t, "promtool", "check", "config", "--syntax-only", c.local(file)))
	config = regexp.MustCompile(`/etc/weir/[\w.-]+`).ReplaceAllStringFunc(config, c.local)
	config = strings.NewReplacer("alerts.yaml", c.local("/etc/prometheus/alerts.yaml"), "scrape_interval: 15s", "scrape_interval: 1s").Replace(config)
	discovery := regexp.MustCompile(`dns_sd_configs:\s+- \{names: \[(.*)\], type: A, port: (\d+).*`).FindStringSubmatch(config)
	var targets []string
	for name := range strings.SplitSeq(discovery[1], ", ") {
		for _, target := range named[name] {
			targets = append(targets, m.address(target.name, discovery[2]))
		}
	}
	config = strings.Replace(config, discovery[0], "static_configs: [{targets: ["+strings.Join(targets, ", ")+"]}]", 1)
	c.mounts[file] = write(m.t, m.dir, filepath.Base(file), config)
	return prometheus{c.start()}
}

// wantData waits until every selector of the alerts and the dashboard has a series, and every panel has one to show.
func (p prometheus) wantData() {
	awaitReady(p.container)
	dashboard := decode[struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct{ List []struct{ Query string } }
	}](p.t, read(p.t, inRepository(p.t, dashboardFile)))
	var panels []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			panels = append(panels, target.Expr)
		}
	}
	all := slices.AppendSeq(slices.Clone(panels), maps.Values(alerts(p.t)))
	for _, variable := range dashboard.Templating.List {
		all = append(all, variable.Query)
	}
	queries := slices.Concat(selector.FindAllString(strings.Join(all, "\n"), -1), panels, []string{`min(up) == 1`})
	variables := strings.NewReplacer("$job", "weir", "$pipeline", ".*", "$__rate_interval", "1m",
		"cut off|suspect", "up") // A node has a series only for the status that it has.
	for _, query := range queries {
		cluster.Eventually(p.t, func() error {
			body, err := get(p.t, http.DefaultClient, "http://"+p.local(":9090")+"/api/v1/query?query="+url.QueryEscape(variables.Replace(query)), "")
			if err == nil && len(decode[struct{ Data struct{ Result []struct{} } }](p.t, body).Data.Result) == 0 {
				err = fmt.Errorf("there is no data for %s", query)
			}
			return err
		})
	}
}

// get returns the body of a good answer. The token may be empty.
func get(t *testing.T, client *http.Client, address, token string) (string, error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	must(t, err)
	if request.Close = true; token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { must(t, response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", address, response.Status, body)
	}
	return string(body), err
}
