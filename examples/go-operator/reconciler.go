package main

import (
	"context"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const readyAnnotation = "example.com/ready"

type reconciler struct{ client.Client }

func newManager(config *rest.Config) (ctrl.Manager, error) {
	manager, err := ctrl.NewManager(config, ctrl.Options{Metrics: server.Options{BindAddress: "0"}})
	if err != nil {
		return nil, err
	}
	builder := ctrl.NewControllerManagedBy(manager).For(&corev1.ConfigMap{}).Owns(&appsv1.Deployment{})
	return manager, builder.Complete(reconciler{manager.GetClient()})
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var site corev1.ConfigMap
	if err := r.Get(ctx, request.NamespacedName, &site); err != nil || site.Labels["site"] == "" {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	deployment := appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r, &deployment, func() error {
		labels := map[string]string{"site": site.Name}
		template := &deployment.Spec.Template
		deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
		template.Labels = labels
		if len(template.Spec.Containers) == 0 {
			template.Spec.Containers = []corev1.Container{{Name: "server"}}
		}
		template.Spec.Containers[0].Image = site.Data["image"]
		return ctrl.SetControllerReference(&site, &deployment, r.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}

	status := deployment.Status
	isReady := status.ObservedGeneration == deployment.Generation && status.AvailableReplicas > 0 && status.UpdatedReplicas == status.Replicas
	ready := strconv.FormatBool(isReady)
	if site.Annotations[readyAnnotation] == ready {
		return ctrl.Result{}, nil
	}
	before := client.MergeFrom(site.DeepCopy())
	metav1.SetMetaDataAnnotation(&site.ObjectMeta, readyAnnotation, ready)
	return ctrl.Result{}, r.Patch(ctx, &site, before)
}
