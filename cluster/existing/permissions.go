package existing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/startline/startline/deploy"
)

// Role is the ClusterRole of deploy/rbac.yaml that every run needs.
const Role = "startline"

// KueueRole is the one that the gates suite needs as well, to use an installed Kueue.
const KueueRole = "startline-kueue"

// ReadinessRole is the optional one that reads an installed node-readiness-controller.
const ReadinessRole = "startline-readiness"

const parallelRequests = 16

// CheckRole names every permission of a ClusterRole in deploy/rbac.yaml that
// the credentials lack, however they came by the others.
func CheckRole(ctx context.Context, config *rest.Config, role string) error {
	needed, err := permissions(role)
	if err != nil {
		return err
	}
	client, err := authorization.NewForConfig(forSetUp(config))
	if err != nil {
		return err
	}
	missing := make([]string, len(needed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, permission := range needed {
		group.Go(func() error {
			review, err := client.SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: permission}, metav1.CreateOptions{})
			if err == nil && !review.Status.Allowed {
				missing[i] = inWords(permission)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("asking the cluster for our permissions: %w", err)
	}
	if missing = slices.DeleteFunc(missing, func(words string) bool { return words == "" }); len(missing) > 0 {
		return fmt.Errorf("missing cluster-wide permissions: %s; the ClusterRole %s of deploy/rbac.yaml grants them", strings.Join(missing, ", "), role)
	}
	return nil
}

type permission = authorizationv1.SelfSubjectAccessReviewSpec

func permissions(name string) ([]permission, error) {
	var role rbacv1.ClusterRole
	for documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(deploy.RBAC)); role.Kind != "ClusterRole" || role.Name != name; {
		role = rbacv1.ClusterRole{}
		if err := documents.Decode(&role); err != nil {
			return nil, fmt.Errorf("looking for the ClusterRole %s in deploy/rbac.yaml: %w", name, err)
		}
	}
	var all []permission
	for _, rule := range role.Rules {
		for _, verb := range rule.Verbs {
			for _, path := range rule.NonResourceURLs {
				all = append(all, permission{NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: verb, Path: path}})
			}
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					resource, subresource, _ := strings.Cut(resource, "/")
					all = append(all, permission{ResourceAttributes: &authorizationv1.ResourceAttributes{
						Verb: verb, Group: group, Resource: resource, Subresource: subresource,
					}})
				}
			}
		}
	}
	return all, nil
}

// inWords writes a permission as "get pods/log".
func inWords(p permission) string {
	if url := p.NonResourceAttributes; url != nil {
		return url.Verb + " " + url.Path
	}
	r := p.ResourceAttributes
	return strings.TrimSuffix(fmt.Sprintf("%s %s/%s", r.Verb, schema.GroupResource{Group: r.Group, Resource: r.Resource}, r.Subresource), "/")
}
