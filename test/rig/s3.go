package rig

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tabwire/tabwire/local/testenv"
)

const bucketName = "backups"

// The Lambda double gives each function its own name as its key, so these are the ones that may use the bucket.
var bucketUsers = []string{"runner", "backups", "mcp", "sweep"}

// S3 starts SeaweedFS, which checks signatures, and returns the settings that put a server's backups there.
func S3(t testing.TB) []string {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("TABWIRE_TEST_WEED"), "weed"))
	if err != nil {
		testenv.Missing(t, "SeaweedFS", "micromamba install -c conda-forge seaweedfs, or set TABWIRE_TEST_WEED")
	}
	dir, port := t.TempDir(), FreePort(t)
	var keys []string
	for _, user := range bucketUsers {
		keys = append(keys, `{"accessKey":"`+user+`","secretKey":"dummy"}`)
	}
	identities := `{"identities":[{"name":"test","actions":["Admin"],"credentials":[` + strings.Join(keys, ",") + `]}]}`
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.Command(program, "server", "-dir=.", "-ip=127.0.0.1", "-master.peers=none",
		"-master.telemetry=false", "-master.volumeSizeLimitMB=256",
		"-volume.max=100", "-volume.minFreeSpace=0", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0",
		fmt.Sprint("-s3.port=", port),
		"-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock")
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port",
		"filer.port.grpc", "s3.port.grpc"} {
		server.Args = append(server.Args, fmt.Sprint("-", flag, "=", FreePort(t)))
	}
	printed := &output{}
	server.Dir = dir
	server.Env = []string{"HOME=" + dir, "TMPDIR=" + dir}
	server.Stdout = printed
	server.Stderr = printed
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		if t.Failed() {
			text := printed.String()
			t.Logf("SeaweedFS ended with:\n%s", text[max(0, len(text)-2000):])
		}
	})
	settings := []string{
		fmt.Sprint("AWS_ENDPOINT_URL_S3=http://127.0.0.1:", port), "TABWIRE_BACKUP_BUCKET=" + bucketName,
		"AWS_ACCESS_KEY_ID=runner", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_EC2_METADATA_DISABLED=true",
	}
	client, probe := s3Client(settings), &s3.PutObjectInput{Bucket: new(bucketName), Key: new("probe")}
	Eventually(t, "SeaweedFS to take an object", func() bool {
		_, _ = client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: probe.Bucket})
		probe.Body = strings.NewReader("probe")
		_, err := client.PutObject(t.Context(), probe)
		return err == nil
	})
	_, err = client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: probe.Bucket, Key: probe.Key})
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func s3Client(settings []string) *s3.Client {
	_, endpoint, _ := strings.Cut(settings[0], "=")
	return s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1", Retryer: aws.NopRetryer{},
		HTTPClient:  &http.Client{Timeout: Timeout},
		Credentials: credentials.NewStaticCredentialsProvider("runner", "dummy", ""),
	})
}

// BytesInS3 is the size of all the objects in the bucket that [S3] returned settings for.
func BytesInS3(t testing.TB, settings []string) (total int64) {
	t.Helper()
	list, err := s3Client(settings).ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new(bucketName)})
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range list.Contents {
		total += *object.Size
	}
	return total
}
