package blobs

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// requestTimeout is well within the time that the sweep leaves an upload to finish.
const requestTimeout = 2 * time.Minute

type bucket struct {
	name, prefix string
	client       func() (*s3.Client, error)
}

// newBucket takes NAME or NAME/PREFIX, with or without s3:// in front.
func newBucket(setting string) bucket {
	name, prefix, _ := strings.Cut(strings.TrimPrefix(setting, "s3://"), "/")
	return bucket{name, strings.Trim(prefix, "/"), sync.OnceValues(func() (*s3.Client, error) {
		settings, err := awsconfig.LoadDefaultConfig(context.Background(),
			awsconfig.WithDefaultRegion("us-east-1"), awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout)))
		return s3.NewFromConfig(settings, func(o *s3.Options) {
			o.UsePathStyle = o.BaseEndpoint != nil // Other makers' servers seldom have a host name for each bucket.
			o.DisableLogOutputChecksumValidationSkipped = true
		}), err
	})}
}

func (b bucket) Location() (string, error) { return "s3://" + path.Join(b.name, b.prefix), nil }

func (b bucket) key(folder, name string) *string {
	return new(path.Join(b.prefix, folder) + "/" + name)
}

func (b bucket) Put(ctx context.Context, folder, name string, content []byte) error {
	client, err := b.client()
	if err == nil {
		_, err = client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: b.key(folder, name), Body: bytes.NewReader(content)})
	}
	return err
}

func (b bucket) Get(ctx context.Context, folder, name string, offset int64) (io.ReadCloser, error) {
	client, err := b.client()
	if err != nil {
		return nil, err
	}
	object, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.key(folder, name), Range: new(fmt.Sprintf("bytes=%d-", offset))})
	if err != nil {
		return nil, err
	}
	return object.Body, nil
}

func (b bucket) Delete(ctx context.Context, folder, name string) error {
	client, err := b.client()
	if err == nil {
		_, err = client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: b.key(folder, name)})
	}
	return err
}

func (b bucket) DeleteFolder(ctx context.Context, folder string) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: b.key(folder, "")}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil || len(page.Contents) == 0 {
			return err
		}
		doomed := types.Delete{Quiet: new(true)}
		for _, object := range page.Contents {
			doomed.Objects = append(doomed.Objects, types.ObjectIdentifier{Key: object.Key})
		}
		result, err := client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &b.name, Delete: &doomed})
		if err != nil {
			return err
		}
		if len(result.Errors) > 0 {
			return fmt.Errorf("delete from %s: %s", b.name, aws.ToString(result.Errors[0].Message))
		}
	}
	return nil
}
