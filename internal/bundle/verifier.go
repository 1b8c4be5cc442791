package bundle

import (
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	opa "github.com/open-policy-agent/opa/v1/bundle"
)

// keyID must not be empty, or the bundle itself would choose the key.
const keyID = "admissiond"

// A verifier names the key that bundles must be signed for. The zero value checks nothing.
type verifier struct{ keyFile string }

// config reads the key. It returns nil if there is none.
func (v verifier) config() (*opa.VerificationConfig, error) {
	if v.keyFile == "" {
		return nil, nil //nolint:nilnil // OPA also spells "no key" as nil
	}
	text, err := os.ReadFile(v.keyFile)
	if err != nil {
		return nil, fmt.Errorf("verification key: %w", err)
	}
	text = withoutBOM(text)
	algorithm, err := signingAlgorithm(text)
	if err != nil {
		return nil, fmt.Errorf("verification key %s: %w", v.keyFile, err)
	}
	keys := map[string]*opa.KeyConfig{keyID: {Key: string(text), Algorithm: algorithm}}
	return opa.NewVerificationConfig(keys, keyID, "", nil), nil
}

// signingAlgorithm follows from the key, and never from the signature under test.
func signingAlgorithm(text []byte) (string, error) {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != "PUBLIC KEY" {
		return "", errors.New(`no PEM block "PUBLIC KEY": make one with "openssl pkey -pubout"`)
	}
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return "", err
	}
	switch key := key.(type) {
	case *rsa.PublicKey:
		return "RS256", nil
	case *ecdsa.PublicKey:
		if algorithm, ok := map[string]string{"P-256": "ES256", "P-384": "ES384", "P-521": "ES512"}[key.Params().Name]; ok {
			return algorithm, nil
		}
	}
	return "", errors.New("not an RSA key, nor an ECDSA key on P-256, P-384 or P-521")
}
