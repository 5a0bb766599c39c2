// Package deploy holds the manifests that let startline run on an existing
// cluster.
package deploy

import _ "embed"

// RBAC is rbac.yaml. Its ClusterRoles are also the list of permissions that a
// run asks for before it starts.
//
//go:embed rbac.yaml
var RBAC string
