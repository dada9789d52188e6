package lambdadouble

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// vault stands in for Secrets Manager, and lets each function read only what its role allows.
type vault struct {
	// readable lists ARNs by access key id, which is the function's name.
	readable map[string][]string
	values   sync.Map // ARN → string
}

func (v *vault) get(arn string) (string, bool) {
	stored, _ := v.values.Load(arn)
	value, found := stored.(string)
	return value, found
}

func (v *vault) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	refuse := func(kind string) {
		w.Header().Set("X-Amzn-ErrorType", kind)
		http.Error(w, "{}", http.StatusBadRequest)
	}
	var request struct{ SecretID string }
	if r.Header.Get("X-Amz-Target") != "secretsmanager.GetSecretValue" ||
		json.NewDecoder(r.Body).Decode(&request) != nil {
		refuse("UnknownOperationException")
		return
	}
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	caller, _, _ := strings.Cut(credential, "/")
	switch value, found := v.get(request.SecretID); {
	case !slices.Contains(v.readable[caller], request.SecretID):
		refuse("AccessDeniedException")
	case !found:
		refuse("ResourceNotFoundException")
	default:
		_ = json.NewEncoder(w).Encode(struct{ ARN, SecretString string }{request.SecretID, value})
	}
}

// generate follows the template's recipe.
func (p secretProperties) generate() string {
	alphabet := "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	if !p.GenerateSecretString.ExcludePunctuation {
		alphabet += "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	}
	var secret []byte
	for random := []byte{0}; len(secret) < cmp.Or(p.GenerateSecretString.PasswordLength, 32); {
		_, _ = rand.Read(random)
		if int(random[0]) < len(alphabet) {
			secret = append(secret, alphabet[random[0]])
		}
	}
	return string(secret)
}
