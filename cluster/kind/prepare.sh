# shellcheck shell=bash
# Readies a node for kubeadm. $1 is the subnet of its pods, and $2 the address
# of the registry. It must suit kind's published images and hack/node-image.sh's.

until systemctl is-active --quiet containerd 2>/dev/null; do sleep 0.05; done
systemctl stop kubelet # in older images it fails and restarts until kubeadm has run
mkdir -p /etc/startline/sysctl /etc/cni/net.d /etc/systemd/system/{kubelet,containerd}.service.d

# Only the harness restarts these two. They log to files, since the journal lags and drops lines.
for unit in kubelet containerd; do
  cat >"/etc/systemd/system/$unit.service.d/90-startline.conf" <<CONF
[Service]
Restart=no
StandardOutput=append:/var/log/$unit.log
StandardError=inherit
CONF
done
# When kubeadm starts the kubelet, it waits for the harness to lay the user's configuration over kubeadm's.
cat >>/etc/systemd/system/kubelet.service.d/90-startline.conf <<'CONF'
ExecStartPre=/bin/sh -c 'until [ -f /etc/startline/kubelet.yaml ]; do : >/etc/startline/asked; sleep 0.02; done'
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS --config=/etc/startline/kubelet.yaml
CONF

# The harness's registry speaks plain HTTP, so spare each pull a try at TLS.
mkdir -p "/etc/containerd/certs.d/$2"
echo "server = \"http://$2\"" >"/etc/containerd/certs.d/$2/hosts.toml"

# The pod network reaches no further than the node, so it needs no pod of its own.
cat >/etc/cni/net.d/10-startline.conflist <<CONF
{"cniVersion": "1.0.0", "name": "startline", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "ranges": [[{"subnet": "$1"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}
CONF

# The kubelet sets these for the whole host. Let it set copies. By the last it notices a reboot.
for key in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes,random/boot_id}; do
  [[ -f /proc/sys/$key ]] || continue
  cat "/proc/sys/$key" >"/etc/startline/sysctl/${key##*/}"
  mount --bind "/etc/startline/sysctl/${key##*/}" "/proc/sys/$key"
done

systemctl daemon-reload
systemctl restart containerd
