//go:build linux

package local

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"github.com/startline/startline/cluster/local/internal/sandbox"
	"github.com/startline/startline/internal/observe"
)

// ControlPlane is etcd, the API server, the scheduler and the controller
// manager, in one sandbox.
type ControlPlane struct {
	plan       *plan
	supervisor *supervisor
	authority  *authority
	sandbox    *sandbox.Sandbox
	relay      net.Listener
	config     *rest.Config
	http       *http.Client
	client     *corev1client.CoreV1Client
	// serving is closed once clients of the API server can start.
	serving chan struct{}

	mu        sync.Mutex
	apiServer *process
}

// newControlPlane sets up all but the processes.
func newControlPlane(plan *plan) (p *ControlPlane, err error) {
	p = &ControlPlane{plan: plan, supervisor: newSupervisor(plan.logDir), serving: make(chan struct{})}
	if plan.logDir != "" {
		if err := os.MkdirAll(plan.logDir, 0o755); err != nil {
			return nil, err
		}
	}
	if p.authority, err = newAuthority(); err != nil {
		return nil, err
	}
	if p.relay, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	if p.sandbox, err = sandbox.New("control-plane", plan.searchPath(), nil); err != nil {
		return nil, errors.Join(err, p.relay.Close())
	}
	if err := errors.Join(p.sandbox.MakeRouter(controlPlaneIP, serviceIP), p.writeCredentials(), p.connect()); err != nil {
		return nil, errors.Join(err, p.relay.Close(), p.sandbox.Close())
	}
	go p.serveRelay()
	return p, nil
}

func (p *ControlPlane) writeCredentials() error {
	files, err := p.authority.files("control-plane", "system:masters", loopback, controlPlaneIP.Addr(), serviceIP.Addr())
	if err != nil {
		return err
	}
	if files[serviceAccountKeyFile], err = keyutil.MakeEllipticPrivateKeyPEM(); err != nil {
		return err
	}
	files["/etc/hosts"] = []byte(hosts)
	return p.sandbox.WriteFiles(files)
}

func (p *ControlPlane) connect() error {
	admin, err := p.authority.issue("startline", "system:masters")
	if err != nil {
		return err
	}
	p.config = &rest.Config{
		Host:            "https://" + p.relay.Addr().String(),
		TLSClientConfig: rest.TLSClientConfig{CAData: p.authority.pem, CertData: admin.cert, KeyData: admin.key},
		Dial:            p.dial,
		QPS:             -1, // throttling would end up inside a measure
	}
	if p.http, err = rest.HTTPClientFor(p.config); err != nil {
		return err
	}
	p.client, err = corev1client.NewForConfigAndClient(p.config, p.http)
	return err
}

// start returns once a pod can be created and scheduled.
func (p *ControlPlane) start(ctx context.Context) error {
	if _, err := p.supervisor.start(p.sandbox, "etcd", p.plan.etcd()); err != nil {
		return err
	}
	// A client that is refused backs off for a second.
	if err := p.supervisor.await(ctx, "etcd", listening(p.sandbox, etcdAddress)); err != nil {
		return err
	}
	if err := p.startAPIServer(ctx); err != nil {
		return err
	}
	if err := p.supervisor.await(ctx, "the API server", p.get("/livez/ping")); err != nil {
		return err
	}
	close(p.serving)
	if _, err := p.supervisor.start(p.sandbox, "kube-scheduler", p.plan.scheduler(ctx)); err != nil {
		return err
	}
	// The controller manager would wait for this too, but asks once a second.
	controllerManager := p.plan.controllerManager(ctx)
	if err := p.supervisor.await(ctx, "the API server", p.get("/healthz")); err != nil {
		return err
	}
	if _, err := p.supervisor.start(p.sandbox, "kube-controller-manager", controllerManager); err != nil {
		return err
	}
	if err := p.supervisor.await(ctx, "the API server", p.get("/readyz")); err != nil {
		return err
	}
	if err := p.supervisor.await(ctx, "the controller manager", p.namespaceServed); err != nil {
		return err
	}
	return p.awaitScheduler(ctx)
}

// awaitServing holds back a client that would back off if it were refused.
func (p *ControlPlane) awaitServing(ctx context.Context) error {
	select {
	case <-p.serving:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *ControlPlane) startAPIServer(ctx context.Context) error {
	started, err := p.supervisor.start(p.sandbox, "kube-apiserver", p.plan.apiServer(ctx))
	if err == nil {
		p.apiServer = started
	}
	return err
}

// RestartAPIServer kills the API server, starts it again at the same address,
// and returns once it is ready. It is a fault for tests to inject.
func (p *ControlPlane) RestartAPIServer(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.apiServer.stop(ctx, syscall.SIGKILL); err != nil {
		return err
	}
	if err := p.startAPIServer(ctx); err != nil {
		return err
	}
	return p.supervisor.await(ctx, "the API server", p.get("/readyz"))
}

// namespaceServed passes once namespaces get the two objects that a pod needs.
func (p *ControlPlane) namespaceServed(ctx context.Context) error {
	if _, err := p.client.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return err
	}
	_, err := p.client.ConfigMaps(metav1.NamespaceDefault).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
	return err
}

func (p *ControlPlane) awaitScheduler(ctx context.Context) error {
	config := rest.AnonymousClientConfig(p.config)
	config.Dial = func(ctx context.Context, _, address string) (net.Conn, error) { return p.sandbox.Dial(ctx, address) }
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	return p.supervisor.await(ctx, "the scheduler", healthy(client, "https://127.0.0.1:10259/readyz"))
}

func (p *ControlPlane) get(path string) func(context.Context) error {
	return healthy(p.http, p.config.Host+path)
}

func healthy(client *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := observe.Get(client, url)(ctx)
		return err
	}
}

func listening(box *sandbox.Sandbox, address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := box.Dial(ctx, address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
