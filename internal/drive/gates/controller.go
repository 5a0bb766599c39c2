package gates

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/transport"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

const (
	kueueHost   = "localhost"
	webhookPort = "9443"
	metricsPort = "8443"
	configFile  = "/etc/kueue/config.yaml"
	// certDir is where Kueue looks for the certificate of its metrics; no setting moves it.
	certDir = "/etc/kueue/metrics/certs"
)

// startKueue runs a Kueue of the suite's own, and returns once it gates pods.
func (d *driver) startKueue(ctx context.Context, host cluster.ProgramHost) error {
	kueue, err := d.options.build(ctx)
	if err != nil {
		return err
	}
	cert, key, err := selfSigned()
	if err != nil {
		return err
	}
	if err := d.Open(ctx); err != nil {
		return err
	}
	// These take up to a second to come into force, so they go first.
	with := values{URL: "https://" + kueueHost + ":" + webhookPort, CABundle: base64.StdEncoding.EncodeToString(cert)}
	for _, manifest := range []string{"refusal", "webhooks", "metrics-reader"} {
		if err := d.create(ctx, manifest, with); err != nil {
			return err
		}
	}
	if err := d.InstallEditedCRDs(ctx, lighten, kueue.crds...); err != nil {
		return err
	}
	if err := d.StartController(ctx, host, cluster.Program{
		Name: string(evidence.KueueMetrics), Binary: kueue.Path, Args: []string{"--config=" + configFile},
		Files: map[string][]byte{configFile: kueue.config, certDir + "/tls.crt": cert, certDir + "/tls.key": key},
	}, kueue.Component); err != nil {
		return err
	}
	if err := d.connectMetrics(ctx, host, cert); err != nil {
		return err
	}
	return observe.Await(ctx, patience, "Kueue's webhook (see kueue.log)", func(ctx context.Context) error {
		if err := d.findGates(ctx); err != nil || d.gates[evidence.AdmissionGate] {
			return err
		}
		return errors.New("a queued pod gets no gate")
	})
}

// lighten drops a CRD's older versions, which would need a conversion webhook, and
// its descriptions. They are nine tenths of it, and cost the API server seconds.
func lighten(crd *unstructured.Unstructured) {
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	versions = slices.DeleteFunc(versions, func(version any) bool { return version.(map[string]any)["storage"] != true })
	for _, version := range versions {
		dropDescriptions(version)
	}
	crd.Object["spec"].(map[string]any)["versions"] = versions
}

func dropDescriptions(schema any) {
	fields, _ := schema.(map[string]any)
	// A property of that name has a schema for its value.
	if _, text := fields["description"].(string); text {
		delete(fields, "description")
	}
	for _, field := range fields {
		dropDescriptions(field)
	}
}

func selfSigned() (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: kueueHost, NotBefore: time.Now().Add(-time.Hour)}, key)
	if err != nil {
		return nil, nil, err
	}
	if certPEM, err = certutil.EncodeCertificates(cert); err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return certPEM, keyPEM, err
}

func (d *driver) connectMetrics(ctx context.Context, host cluster.ProgramHost, cert []byte) error {
	token, err := d.Client.CoreV1().ServiceAccounts(d.Namespace).CreateToken(ctx, "default", &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * time.Hour / time.Second))},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("asking for a token for Kueue's metrics: %w", err)
	}
	toKueue := drive.ProgramTransport(host)
	toKueue.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	toKueue.TLSClientConfig.RootCAs.AppendCertsFromPEM(cert)
	toKueue.DisableCompression = true
	client := &http.Client{Transport: transport.NewBearerAuthRoundTripper(token.Status.Token, toKueue)}
	d.metrics = &observe.Endpoint{
		Target: evidence.KueueMetrics, Metrics: []string{evidence.GateRemovalSeconds},
		Fetch: observe.Get(client, "https://"+kueueHost+":"+metricsPort+"/metrics"),
	}
	return nil
}
