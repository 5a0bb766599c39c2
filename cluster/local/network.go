//go:build linux

package local

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/startline/startline/cluster/local/internal/sandbox"
)

// These addresses exist only inside the namespaces, so all clusters use the
// same. The control plane routes between the nodes, and to nowhere else.
var (
	loopback       = netip.MustParseAddr("127.0.0.1")
	controlPlaneIP = netip.MustParsePrefix("10.0.0.254/24")
	// serviceIP is that of the Service "kubernetes". The API server answers
	// there itself, since no kube-proxy runs.
	serviceIP = netip.MustParsePrefix("10.96.0.1/32")

	apiServerAddress = controlPlaneIP.Addr().String() + ":443"
)

const serviceCIDR = "10.96.0.0/16"

// nodePort gives node N the address 10.0.0.N, and its pods 10.N.0.0/16.
func nodePort(name string, number int) sandbox.Port {
	return sandbox.Port{
		Name:    name,
		Address: netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, 0, byte(number)}), controlPlaneIP.Bits()),
		Gateway: controlPlaneIP.Addr(),
		Behind:  netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(number), 0, 0}), 16),
	}
}

// serveRelay passes the host's connections on to the API server. TLS runs from
// end to end, so the relay grants nothing.
func (p *ControlPlane) serveRelay() {
	for {
		outside, err := p.relay.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of file descriptors, for now
			time.Sleep(10 * time.Millisecond)
			continue
		}
		go func() {
			defer outside.Close()
			inside, err := p.sandbox.Dial(context.Background(), apiServerAddress)
			if err != nil {
				return
			}
			go func() {
				defer inside.Close()
				_, _ = io.Copy(inside, outside)
			}()
			_, _ = io.Copy(outside, inside)
		}()
	}
}

// dial takes this process's clients straight to the API server. A client that
// was pointed elsewhere, at a proxy say, gets there too.
func (p *ControlPlane) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if address == p.relay.Addr().String() {
		return p.sandbox.Dial(ctx, apiServerAddress)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}
