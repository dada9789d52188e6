package backups

import (
	"path"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func FuzzAPathStaysInsideItsBackup(f *testing.F) {
	for _, seed := range []string{"a/b.txt", "../a", "a/../../b", "/a", `a\..\b`, "a//b", ".", "a\x00", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if checkPath(name) != nil {
			return
		}
		if path.Join("/root", strings.ReplaceAll(name, `\`, "/")) != "/root/"+name {
			t.Errorf("%q is not where it says", name)
		}
		if len(name) <= wire.NameBytesMax && wire.CheckName("path", name) != nil {
			t.Errorf("%q cannot be stored", name)
		}
	})
}
