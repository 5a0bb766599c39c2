//go:build linux

package local

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"net/netip"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// authority issues one cluster's certificates. Its keys are elliptic, since
// each RSA key would cost a tenth of a second, and never touch a disk.
type authority struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
	pem  []byte
}

// identity is a certificate and its key, in PEM.
type identity struct{ cert, key []byte }

func newAuthority() (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "startline", NotBefore: time.Now().Add(-time.Hour)}, key)
	if err != nil {
		return nil, err
	}
	pem, err := certutil.EncodeCertificates(cert)
	return &authority{cert, key, pem}, err
}

// issue returns a client's identity, which also serves at the given addresses.
func (a *authority) issue(user, group string, addresses ...netip.Addr) (identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return identity{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: []string{group}},
		NotBefore:   a.cert.NotBefore,
		NotAfter:    a.cert.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}
	for _, address := range addresses {
		template.IPAddresses = append(template.IPAddresses, net.IP(address.AsSlice()))
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	if err != nil {
		return identity{}, err
	}
	var id identity
	if id.cert, err = certutil.EncodeCertificates(&x509.Certificate{Raw: der}); err != nil {
		return identity{}, err
	}
	id.key, err = keyutil.MarshalPrivateKeyToPEM(key)
	return id, err
}

// The files that hold a sandbox's credentials.
const (
	configDir      = "/etc/startline/"
	caFile         = configDir + "ca.crt"
	certFile       = configDir + "tls.crt"
	keyFile        = configDir + "tls.key"
	kubeconfigFile = configDir + "kubeconfig"
)

// files returns the credentials of a sandbox, by path.
func (a *authority) files(user, group string, addresses ...netip.Addr) (map[string][]byte, error) {
	id, err := a.issue(user, group, addresses...)
	if err != nil {
		return nil, err
	}
	const name = "local"
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + apiServerAddress, CertificateAuthorityData: a.pem}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: id.cert, ClientKeyData: id.key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	return map[string][]byte{caFile: a.pem, certFile: id.cert, keyFile: id.key, kubeconfigFile: kubeconfig}, err
}
