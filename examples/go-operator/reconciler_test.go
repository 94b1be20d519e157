// Run these with:
//
//	eval "$(keelson envtest bin/keelson --nodes 3 --test-api)"
//	go test ./...
package main

import (
	"context"
	"log"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"
)

type fields = map[string]any

var (
	ctx   = context.Background()
	admin client.Client
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// kit creates an object of keelson.test/v1. It has had its effect when this returns.
func kit(kind string, spec fields) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: fields{"apiVersion": "keelson.test/v1", "kind": kind, "spec": spec}}
	object.SetGenerateName("test-")
	check(admin.Create(ctx, object))
	return object
}

var clean string

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	environment := envtest.Environment{}
	admin = must(client.New(must(environment.Start()), client.Options{}))
	defer func() { check(environment.Stop()) }()

	// The operator has only the role that it ships, so the tests also test that.
	var role rbacv1.ClusterRole
	check(yaml.UnmarshalStrict(must(os.ReadFile("config/role.yaml")), &role))
	check(admin.Create(ctx, &role))
	check(admin.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: "operator"}},
	}))
	manager := must(newManager(must(environment.AddUser(envtest.User{Name: "operator"}, nil)).Config()))
	running, stop := context.WithCancel(ctx)
	defer stop()
	go manager.Start(running)

	clean = kit("Snapshot", fields{}).GetName()
	m.Run()
}

// newSite also puts the cluster back after the test, and shows what the operator did if that has failed.
func newSite(t *testing.T, image string) *corev1.ConfigMap {
	t.Cleanup(func() {
		review := kit("RequestReview", fields{"user": "operator", "clear": true})
		if timeline, _, _ := unstructured.NestedString(review.Object, "status", "timeline"); t.Failed() {
			t.Log("\n" + timeline)
		}
		kit("Restore", fields{"snapshot": clean})
	})
	site := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop", Labels: map[string]string{"site": "yes"}},
		Data:       map[string]string{"image": image},
	}
	check(admin.Create(ctx, site))
	return site
}

func awaitReady(t *testing.T, site *corev1.ConfigMap, wanted string) {
	t.Helper()
	err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, 20*time.Second, true, func(context.Context) (bool, error) {
		err := admin.Get(ctx, client.ObjectKeyFromObject(site), site)
		return site.Annotations[readyAnnotation] == wanted, err
	})
	if err != nil {
		t.Fatalf("ready did not become %s: %v", wanted, err)
	}
}

func TestSiteIsNotReadyWhileItsImageCannotBePulled(t *testing.T) {
	site := newSite(t, "shop:1")
	awaitReady(t, site, "true")

	script := kit("PodScript", fields{"image": "shop:2", "outcome": "ImagePullBackOff"})
	site.Data["image"] = "shop:2"
	check(admin.Update(ctx, site))
	awaitReady(t, site, "false")

	check(admin.Delete(ctx, script))
	awaitReady(t, site, "true")
}

func TestSiteSurvivesFailedCreates(t *testing.T) {
	fault := kit("Fault", fields{"verb": "create", "resource": "deployments", "times": 2, "status": 500})
	defer admin.Delete(ctx, fault)
	awaitReady(t, newSite(t, "shop:1"), "true")

	check(admin.Get(ctx, client.ObjectKeyFromObject(fault), fault))
	if hits, _, _ := unstructured.NestedInt64(fault.Object, "status", "hits"); hits != 2 {
		t.Errorf("the fault struck %d times", hits)
	}
}
