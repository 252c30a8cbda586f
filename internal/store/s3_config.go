package store

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const awsEndpoint = "https://s3.amazonaws.com"

// openS3 quotes no part of a location before checking it: people paste keys into URLs.
func openS3(location string) (s3Tree, error) {
	if strings.Contains(location, "@") {
		return s3Tree{}, errors.New("the store's URL must not hold credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	u, err := url.Parse(location)
	if err != nil || u.Fragment != "" || u.Port() != "" || !IsBucketName(u.Host) {
		return s3Tree{}, errors.New("the store's URL names no valid bucket: write s3://bucket/prefix, and for a service other than AWS add ?endpoint=http://host:port")
	}
	query, err := url.ParseQuery(u.RawQuery)
	address := cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), awsEndpoint)
	region := cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	query.Del("endpoint")
	query.Del("region")
	if err != nil || len(query) > 0 {
		return s3Tree{}, errors.New("the store's URL takes only the options endpoint and region")
	}
	endpoint, err := url.Parse(strings.TrimSuffix(address, "/"))
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") ||
		endpoint.User != nil || endpoint.Path != "" || endpoint.RawQuery != "" || endpoint.Fragment != "" {
		return s3Tree{}, errors.New("the S3 endpoint must be http:// or https://, a host and perhaps a port, as in http://127.0.0.1:8333")
	}
	client, err := newS3Client(endpoint, region)
	if err != nil {
		return s3Tree{}, err
	}
	prefix := strings.TrimPrefix(path.Clean("/"+u.Path)+"/", "/")
	return s3Tree{&s3Bucket{client: client, name: u.Host, endpoint: endpoint.String()}, strings.TrimPrefix(prefix, "/")}, nil
}

// IsBucketName reports whether a bucket can have a name.
func IsBucketName(name string) bool {
	return s3utils.CheckValidBucketName(name) == nil && !strings.Contains(name, ":")
}

func newS3Client(endpoint *url.URL, region string) (*minio.Core, error) {
	keys, err := s3Credentials()
	if err != nil {
		return nil, err
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, fmt.Errorf("set up the connection to %s: %w", endpoint, err)
	}
	transport.DialContext = (&net.Dialer{Timeout: s3ConnectTimeout}).DialContext
	transport.TLSHandshakeTimeout, transport.ResponseHeaderTimeout = s3ConnectTimeout, s3AnswerTimeout
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	// With no region, minio-go asks for the bucket's, which only AWS is sure to answer.
	if region == "" && !s3utils.IsAmazonEndpoint(*endpoint) {
		region = "us-east-1"
	}
	// One try each: s3Bucket.request makes the others.
	client, err := minio.NewCore(endpoint.Host, &minio.Options{Creds: keys, Secure: secure, Region: region, Transport: transport, MaxRetries: 1})
	if err != nil {
		return nil, fmt.Errorf("the S3 endpoint %s: %w", endpoint, err)
	}
	return client, nil
}

// s3Credentials takes keys from the environment, or else from the shared files, or
// else from a role. A profile that was asked for by name never falls back to a role.
func s3Credentials() (*credentials.Credentials, error) {
	switch keys, _ := new(credentials.EnvAWS).RetrieveWithCredContext(nil); {
	case keys.AccessKeyID != "" && keys.SecretAccessKey != "":
		return credentials.NewStaticV4(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken), nil
	case keys.AccessKeyID != "" || keys.SecretAccessKey != "":
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}
	chain := &credentials.Chain{Providers: []credentials.Provider{&credentials.FileAWSCredentials{}}}
	if os.Getenv("AWS_PROFILE") == "" {
		chain.Providers = append(chain.Providers, &credentials.IAM{Client: &http.Client{Timeout: s3ConnectTimeout}})
	}
	return credentials.New(signedOnly{chain}), nil
}

var errNoCredentials = errors.New("found no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
	"or check AWS_PROFILE and ~/.aws/credentials, or give the machine a role")

// signedOnly fails where a chain would go on unsigned. A chain drops its providers'
// errors, which is as well: one about a malformed file quotes the line.
type signedOnly struct{ *credentials.Chain }

func (s signedOnly) RetrieveWithCredContext(c *credentials.CredContext) (credentials.Value, error) {
	keys, err := s.Chain.RetrieveWithCredContext(c)
	if err != nil || keys.SignerType.IsAnonymous() {
		return keys, errNoCredentials
	}
	return keys, nil
}
