package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/weirstream/weir/internal/wait"
)

const (
	s3ConnectTimeout = 2 * time.Second
	// s3AnswerTimeout runs from the end of a request to the start of its answer.
	s3AnswerTimeout = 10 * time.Second
	// A try may take s3TryTimeout, and as long again as its bytes need at s3SlowestRate.
	s3TryTimeout  = 20 * time.Second
	s3SlowestRate = 256 << 10
	// A request that may yet succeed gets a second try, and more until s3Patience is over.
	s3Patience = 2 * time.Second
)

var s3Backoff = wait.Backoff{First: 20 * time.Millisecond, Last: s3Patience}

// request calls try, which moves about size bytes, until it succeeds or is not worth
// repeating. minio-go's own retries share one deadline and one body, and do not cover
// an answer that breaks off.
func (b *s3Bucket) request(verb, key string, size int64, try func(context.Context) error) error {
	for start, failures := time.Now(), 1; ; failures++ {
		ctx, cancel := context.WithTimeout(context.Background(), s3TryTimeout+time.Duration(size/s3SlowestRate)*time.Second)
		err := try(ctx)
		cancel()
		if err == nil {
			return nil
		}
		pause := s3Backoff.After(failures)
		if !s3Passing(err) || (failures > 1 && time.Since(start)+pause > s3Patience) {
			return fmt.Errorf("%s s3://%s/%s at %s: %w", verb, b.name, key, b.endpoint, b.explain(err))
		}
		time.Sleep(pause)
	}
}

func s3Passing(err error) bool {
	answer, answered := errors.AsType[minio.ErrorResponse](err)
	if !answered {
		return !errors.Is(err, errNoCredentials)
	}
	switch answer.StatusCode {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented:
		return false
	}
	// The completion of an upload can fail under the status 200.
	return answer.StatusCode >= http.StatusInternalServerError ||
		answer.Code == "RequestTimeout" || answer.Code == "InternalError" || answer.Code == "SlowDown"
}

func (b *s3Bucket) explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	switch answer := minio.ToErrorResponse(err); answer.Code {
	case "":
		return err
	case minio.NoSuchKey:
		return fs.ErrNotExist
	case minio.NoSuchBucket:
		return fmt.Errorf("there is no bucket %s: create it first", b.name)
	case "InvalidAccessKeyId", "SignatureDoesNotMatch":
		return fmt.Errorf("the credentials were refused (%s): check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the profile", answer.Code)
	case "PermanentRedirect", "AuthorizationHeaderMalformed":
		if answer.Region != "" {
			return fmt.Errorf("the bucket is in another region: add ?region=%s to the store's URL", answer.Region)
		}
		fallthrough
	default:
		return fmt.Errorf("%s: %w", answer.Code, err)
	}
}

// s3Code returns the name that S3 gave a failure, if it gave one.
func s3Code(err error) string {
	answer, _ := errors.AsType[minio.ErrorResponse](err)
	return answer.Code
}
