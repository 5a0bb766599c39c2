package cluster

import clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

// Kubeconfig returns the credentials of a cluster that a provider started, for
// other programs to use.
func Kubeconfig(c Cluster) *clientcmdapi.Config {
	const name = "startline"
	config, file := c.RESTConfig(), clientcmdapi.NewConfig()
	file.Clusters[name] = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName}
	file.AuthInfos[name] = &clientcmdapi.AuthInfo{ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken}
	file.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	file.CurrentContext = name
	return file
}
