package file

import (
	"strings"
	"testing"
)

func TestAClusterReachesOnlyThePrefixesThatItAllows(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	const endpoint = "?endpoint=http://127.0.0.1:1" // Nothing is sent.
	files, err := None().WithS3([]string{"s3://data/in" + endpoint, "s3://own" + endpoint}, "s3://own/weir/store"+endpoint)
	must(t, err)
	for want, paths := range map[string]string{
		"":        "data/in data/in/ data/in/a.csv data/in/**/*.csv own/weir/store2 own/out/*",
		"--s3":    "data data/ data/inner data/in* data/{in,out}/a data/in/../out data/in/*/../../out data//in datas/in other/in",
		"--store": "own own/weir own/weir/store own/weir/store/a own/*/store own/w{eir,ide}/** own/weir/st?re own/weir/stor\\e",
	} {
		for path := range strings.FieldsSeq(paths) {
			if err := files.Check("s3://" + path); want == "" {
				must(t, err)
			} else {
				wantError(t, err, want)
			}
		}
	}
	wantError(t, None().Check("s3://data/in"), "--s3")
	wantError(t, CheckS3("s3://data/in"+endpoint), "AWS_ENDPOINT_URL_S3")
	wantError(t, CheckS3("s3://key:secret@data/in"), "no host, port or credentials")
	wantError(t, CheckS3("https://data/in"), "a local path, or s3://")
}

func TestKeysAreSeenAsFilesAre(t *testing.T) {
	keys := strings.Fields("in/a.csv in/b.json in/sub/c.csv in/_tmp/d.csv in/.e.csv in/sub/ inner/f.csv")
	for pattern, want := range map[string]string{
		"in": "in/a.csv in/b.json in/sub/c.csv", "in/*.csv": "in/a.csv", "in/**/*.csv": "in/a.csv in/sub/c.csv",
		"in/_tmp": "in/_tmp/d.csv", "in/s*": "in/sub/c.csv", "": "in/a.csv in/b.json in/sub/c.csv inner/f.csv",
	} {
		var seen []string
		for _, key := range keys {
			if keySeen(pattern, key) {
				seen = append(seen, key)
			}
		}
		if got := strings.Join(seen, " "); got != want {
			t.Errorf("%q sees %q, want %q", pattern, got, want)
		}
	}
}
