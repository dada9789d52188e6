package lambdaenv

import (
	"strings"
	"testing"
)

// None of these values is an ARN, so nothing is fetched.
func TestDatabaseSecretIsAURLOrTheJSONOfRDS(t *testing.T) {
	for _, c := range []struct{ secret, want string }{
		{"postgres://db/x", "postgres://db/x"},
		{
			`{"engine":"postgres","username":"me","password":"a/b@c","host":"db","port":5433,"dbname":"x"}`,
			"postgres://me:a%2Fb%40c@db:5433/x?sslmode=require",
		},
		{
			`{"username":"me","password":"p","host":"db","port":"5433"}`,
			"postgres://me:p@db:5433/postgres?sslmode=require",
		},
	} {
		if got, err := (secrets{}).databaseURL("SETTING", c.secret)(t.Context()); got != c.want {
			t.Errorf("%s gave %s, %v", c.secret, got, err)
		}
	}
	_, err := secrets{}.databaseURL("SETTING", `{"username":"me","password":"hunter2"}`)(t.Context())
	if err == nil || !strings.Contains(err.Error(), "SETTING") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret with no host gave %v", err)
	}
}
