// A client-go program for ../envtest.test.ts. It runs an informer and a contested leader election against the
// server in $KUBECONFIG, and prints what happens.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	typedcoordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const namespace = "default"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func inform(ctx context.Context, config *rest.Config) {
	client := typedcore.NewForConfigOrDie(config)
	events := make(chan string, 10)
	report := func(what string, object any) { events <- what + " " + object.(*core.ConfigMap).Data["colour"] }
	selector := fields.OneTermEqualSelector("metadata.name", "paint")
	source := cache.NewListWatchFromClient(client.RESTClient(), "configmaps", namespace, selector)
	informer := cache.NewSharedInformer(source, &core.ConfigMap{}, 0)
	must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { report("added", object) },
		UpdateFunc: func(_, object any) { report("updated", object) },
		DeleteFunc: func(object any) { report("deleted", object) },
	}))
	go informer.Run(ctx.Done())
	cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)

	maps := client.ConfigMaps(namespace)
	paint := &core.ConfigMap{ObjectMeta: meta.ObjectMeta{Name: "paint"}, Data: map[string]string{"colour": "blue"}}
	paint = must(maps.Create(ctx, paint, meta.CreateOptions{}))
	fmt.Println(<-events)
	paint.Data["colour"] = "green"
	must(maps.Update(ctx, paint, meta.UpdateOptions{}))
	fmt.Println(<-events)
	must(0, maps.Delete(ctx, "paint", meta.DeleteOptions{}))
	fmt.Println(<-events)
}

// campaign returns the function by which the candidate resigns.
func campaign(config *rest.Config, name string, events chan<- string) context.CancelFunc {
	ctx, resign := context.WithCancel(context.Background())
	go leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  meta.ObjectMeta{Name: "election", Namespace: namespace},
			Client:     typedcoordination.NewForConfigOrDie(config),
			LockConfig: resourcelock.ResourceLockConfig{Identity: name},
		},
		LeaseDuration:   10 * time.Second,
		RenewDeadline:   5 * time.Second,
		RetryPeriod:     100 * time.Millisecond,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { events <- name + " leads" },
			OnStoppedLeading: func() {},
			OnNewLeader: func(leader string) {
				if leader != name && leader != "" {
					events <- name + " follows " + leader
				}
			},
		},
	})
	return resign
}

func elect(config *rest.Config) {
	first, second := make(chan string, 10), make(chan string, 10)
	resign := campaign(config, "first", first)
	fmt.Println(<-first)
	campaign(config, "second", second)
	fmt.Println(<-second)
	resign()
	fmt.Println(<-second)
}

func main() {
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	config.QPS = -1
	inform(context.Background(), config)
	elect(config)
}
