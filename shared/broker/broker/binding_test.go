package broker_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tabwire/tabwire/test/rig"
)

func sha256URL(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// proofKey signs DPoP proofs, with none of the product's code.
type proofKey struct {
	t *testing.T
	*ecdsa.PrivateKey
}

func newProofKey(t *testing.T) proofKey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return proofKey{t, key}
}

func launchedProofKey(t *testing.T, launch rig.Reply) proofKey {
	t.Helper()
	block, _ := pem.Decode([]byte(launch.Want(200, "PRIVATE KEY").Get("keys.holder.key")))
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		t.Fatal(err)
	}
	return proofKey{t, key.(*ecdsa.PrivateKey)}
}

func (k proofKey) thumbprint() string {
	sum, _ := (&jose.JSONWebKey{Key: k.Public()}).Thumbprint(crypto.SHA256)
	return base64.RawURLEncoding.EncodeToString(sum)
}

// proving returns a client with one proof for a POST.
func (k proofKey) proving(s *rig.Server, path, token, nonce string) rig.Client {
	k.t.Helper()
	c, claims := s.As(nil), rig.Object{"jti": rand.Text(), "htm": "POST", "htu": s.URL + path, "iat": time.Now().Unix()}
	if token != "" {
		c, claims["ath"] = c.With("Authorization", "DPoP "+token), sha256URL([]byte(token))
	}
	if nonce != "" {
		claims["nonce"] = nonce
	}
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: k.PrivateKey},
		(&jose.SignerOptions{EmbedJWK: true}).WithType("dpop+jwt"))
	proof, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		k.t.Fatal(err)
	}
	return c.With("DPoP", proof)
}

// ready asks /mcp for a nonce, and returns a client with a proof that has it.
func (k proofKey) ready(s *rig.Server, token string) rig.Client {
	k.t.Helper()
	refusal := k.proving(s, "/mcp", token, "").RPC("tools/list", nil).Want(401)
	rig.WantIn(k.t, refusal.Header.Get("WWW-Authenticate")+refusal.Header.Get(rig.RenamedChallenge),
		`DPoP error="use_dpop_nonce"`)
	return k.proving(s, "/mcp", token, refusal.Header.Get("DPoP-Nonce"))
}

func TestIssuerHoldsTokensToTheirDPoPKey(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, withBrokerSecret)
	second, key, thief := s.AnotherAtSameURL(), newProofKey(t), newProofKey(t)
	app := brokerClient{s.As(nil)}.token(appGrant).Want(200)

	nonce := brokerClient{key.proving(s, "/oauth/token", "", "")}.token(exchangeOf(app)).
		Want(400, `"error":"use_dpop_nonce"`).Header.Get("DPoP-Nonce")
	brokerClient{key.proving(s, "/mcp", "", nonce)}.token(exchangeOf(app)).Want(400, `"error":"invalid_dpop_proof"`)
	once := key.proving(s, "/oauth/token", "", nonce)
	held := brokerClient{once}.token(exchangeOf(app)).Want(200, `"token_type":"DPoP"`)
	brokerClient{once.At(second.URL)}.token(exchangeOf(app)).Want(400, `"error":"invalid_dpop_proof"`, "used before")
	brokerClient{s.As(nil)}.about("introspect", held).Want(200, `"cnf":{"jkt":"`+key.thumbprint()+`"}`)
	for _, other := range []rig.Client{s.As(nil), thief.proving(s, "/oauth/token", "", nonce)} {
		brokerClient{other}.token(exchangeOf(held)).Want(400, "bound to another key")
	}

	token := held.Get("access_token")
	once = key.ready(s, token)
	once.RPC("tools/list", nil).Want(200)
	once.RPC("tools/list", nil).Want(401, "used before")
	once.At(second.URL).RPC("tools/list", nil).Want(401, "used before")
	key.proving(s, "/mcp", token, nonce).At(second.URL).RPC("tools/list", nil).Want(200)
	thief.proving(s, "/mcp", token, nonce).RPC("tools/list", nil).Want(401, "another key")
	key.proving(s, "/mcp", token, nonce).WithBearer(token).RPC("tools/list", nil).Want(401)
	s.As(nil).WithBearer(token).RPC("tools/list", nil).Want(401)
	unbound := brokerClient{s.As(nil)}.token(exchangeOf(app)).Want(200).Get("access_token")
	key.proving(s, "/mcp", unbound, nonce).RPC("tools/list", nil).Want(401)
}

// loopbackTLS is a certificate for 127.0.0.1, in files.
type loopbackTLS struct {
	cert, key string
	roots     *x509.CertPool
}

func newLoopbackTLS(t *testing.T) loopbackTLS {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	l := loopbackTLS{roots: x509.NewCertPool()}
	l.roots.AddCert(donor.Certificate())
	l.cert, l.key = rig.WriteCertificate(t, donor.TLS.Certificates[0])
	return l
}

func (l loopbackTLS) startRunner(t *testing.T, env ...string) *rig.Server {
	t.Helper()
	env = append(env, "TABWIRE_BROKER_BINDING=mtls", "SSL_CERT_FILE="+l.cert)
	return rig.Runner(t, rig.Options{Args: []string{"--cert", l.cert, "--key", l.key}, Env: env})
}

func (l loopbackTLS) presenting(c rig.Client, certificates ...tls.Certificate) rig.Client {
	return c.OverTLS(&tls.Config{RootCAs: l.roots, Certificates: certificates})
}

func newClientCertificate(t *testing.T) tls.Certificate {
	t.Helper()
	key, template := newProofKey(t).PrivateKey, &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

func TestIssuerHoldsTokensToTheirCertificate(t *testing.T) {
	t.Parallel()
	secure, authServer := newLoopbackTLS(t), newClientCertificate(t)
	s := secure.startRunner(t, withBrokerSecret)
	holder := secure.presenting(s.As(nil), authServer)
	thief := secure.presenting(s.As(nil), newClientCertificate(t))
	bare := secure.presenting(s.As(nil))
	bare.Get("/.well-known/oauth-authorization-server").Want(200, `"tls_client_certificate_bound_access_tokens":true`)

	app := brokerClient{holder}.token(appGrant).Want(200)
	held := brokerClient{holder}.token(exchangeOf(app)).Want(200, `"token_type":"Bearer"`)
	brokerClient{bare}.about("introspect", held).
		Want(200, `"cnf":{"x5t#S256":"`+sha256URL(authServer.Certificate[0])+`"}`)
	holder.WithBearer(held.Get("access_token")).RPC("tools/list", nil).Want(200)
	for _, other := range []rig.Client{thief, bare} {
		other.WithBearer(held.Get("access_token")).RPC("tools/list", nil).Want(401)
		brokerClient{other}.token(exchangeOf(app)).Want(400, "bound to another key or certificate")
		brokerClient{other}.token(exchangeOf(held)).Want(400, "bound to another key or certificate")
	}

	asked := false
	watching := &tls.Config{RootCAs: secure.roots,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			asked = true
			return &authServer, nil
		}}
	plain := rig.Runner(t, rig.Options{Args: []string{"--cert", secure.cert, "--key", secure.key}})
	plain.Admin().OverTLS(watching).Get("/api/control/clients").Want(200)
	if asked {
		t.Error("a runner that binds no token to a certificate asked for one")
	}
}
