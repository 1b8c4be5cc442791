package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
)

// parsePair takes the contents of a certificate file and a key file.
func parsePair(contents [][]byte) (*tls.Certificate, error) {
	if _, err := parseCertificates(contents[0]); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(contents[0], contents[1])
	if err != nil {
		return nil, err
	}
	return &pair, nil
}

// parsePool takes the contents of one CA file.
func parsePool(contents [][]byte) (*x509.CertPool, error) {
	certificates, err := parseCertificates(contents[0])
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, nil
}

// parseCertificates refuses damaged blocks. The standard library skips them, and so takes a
// half-written chain for a shorter one.
func parseCertificates(text []byte) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d: %w", len(certificates)+1, err)
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) < bytes.Count(text, []byte("-----BEGIN CERTIFICATE-----")) {
		return nil, errors.New("a certificate is cut short or damaged")
	}
	if len(certificates) == 0 {
		return nil, errors.New("no certificate in PEM format")
	}
	return certificates, nil
}
