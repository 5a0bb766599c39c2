# shellcheck shell=bash
# Readies a node for kubeadm. $1 is the subnet of its pods. It must suit kind's
# published images as well as that of hack/node-image.sh.

until systemctl is-active --quiet containerd 2>/dev/null; do sleep 0.05; done
mkdir -p /etc/startline/{kubelet.d,patches,sysctl} /etc/cni/net.d /etc/systemd/system/{kubelet,containerd}.service.d

# Only the harness restarts these two. They log to files, since the journal lags and drops lines.
for unit in kubelet containerd; do
  cat >"/etc/systemd/system/$unit.service.d/90-startline.conf" <<CONF
[Service]
Restart=no
StandardOutput=append:/var/log/$unit.log
StandardError=inherit
CONF
done
cat >>/etc/systemd/system/kubelet.service.d/90-startline.conf <<'CONF'
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS --config-dir=/etc/startline/kubelet.d
CONF

# The harness's registry speaks plain HTTP, so spare each pull a try at TLS.
mkdir -p "/etc/containerd/certs.d/$2"
echo "server = \"http://$2\"" >"/etc/containerd/certs.d/$2/hosts.toml"

# The pod network reaches no further than the node, so it needs no pod of its own.
cat >/etc/cni/net.d/10-startline.conflist <<CONF
{"cniVersion": "1.0.0", "name": "startline", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "ranges": [[{"subnet": "$1"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}
CONF

# The kubelet sets these for the whole host. Let it set copies.
for key in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
  [[ -f /proc/sys/$key ]] || continue
  cat "/proc/sys/$key" >"/etc/startline/sysctl/${key##*/}"
  mount --bind "/etc/startline/sysctl/${key##*/}" "/proc/sys/$key"
done

# Without its probes the control plane is settled as soon as it runs, and no
# kubelet kills it for being slow.
for pod in etcd kube-apiserver kube-controller-manager kube-scheduler; do
  echo "spec: {containers: [{name: $pod, startupProbe: null, readinessProbe: null, livenessProbe: null}]}" \
    >"/etc/startline/patches/$pod.yaml"
done

systemctl daemon-reload
systemctl restart containerd
