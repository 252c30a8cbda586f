package node

import (
	"fmt"
	"os"
	"slices"
)

// variable returns the value of one in the environment, for a job's ${NAME}.
func variable(name string) (string, error) {
	value := os.Getenv(name)
	if value == "" {
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return value, nil
}

// variable does the same for a node, whose SQL comes from others.
func (c Config) variable(name string) (string, error) {
	if !slices.Contains(c.SecretEnv, name) {
		return "", fmt.Errorf("SQL may not use ${%s} on the node %s: start the nodes with --secret-env %[1]s", name, c.Name)
	}
	value, err := variable(name)
	if err != nil {
		return "", fmt.Errorf("%w on the node %s", err, c.Name)
	}
	return value, nil
}
