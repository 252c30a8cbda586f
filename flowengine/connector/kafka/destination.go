package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/fault"
)

// defaultBatchBytes is a broker's message.max.bytes, for a user who may not read the topic's.
const defaultBatchBytes = 1<<20 + 12

// destination is a sink's topic, and what it takes.
type destination struct {
	topic
	batchBytes int
	compacted  bool
}

// ensure describes the topic, and creates it if it is missing.
func (c *client) ensure(ctx context.Context) (topic, error) {
	t, err := c.describe(ctx)
	if !errors.Is(err, errNoTopic) {
		return t, err
	}
	_, err = c.admin.CreateTopic(ctx, -1, -1, nil, c.topic)
	if refusal, ok := errors.AsType[*kerr.Error](err); ok && !refusal.Retriable && !errors.Is(err, kerr.TopicAlreadyExists) {
		return t, fault.Lasting(fmt.Errorf("%w, and the broker does not let Weir create it: %s\n  To go on, create it, or check the 'topic'", errNoTopic, err.Error()))
	}
	return c.describe(ctx)
}

// prepare is ensure, with the topic's settings.
func (c *client) prepare(ctx context.Context) (d destination, err error) {
	if d.topic, err = c.ensure(ctx); err != nil {
		return d, err
	}
	d.batchBytes = defaultBatchBytes
	described, err := c.admin.DescribeTopicConfigs(ctx, c.topic)
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		return d, nil
	}
	for _, resource := range described {
		for _, config := range resource.Configs {
			if size, err := strconv.Atoi(config.MaybeValue()); err == nil && config.Key == "max.message.bytes" {
				d.batchBytes = min(max(size, 512), connector.MaxLine)
			} else if config.Key == "cleanup.policy" {
				d.compacted = strings.Contains(config.MaybeValue(), "compact")
			}
		}
		err = errors.Join(err, resource.Err)
	}
	return d, err
}
