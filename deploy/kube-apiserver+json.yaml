# A kubeadm patch that runs keelson as the static pod kube-apiserver. docs/kubeadm.md says how to fill it in.

# kubeadm stops here if it is installing another version than the one that this patch is for.
# If your cluster has its own imageRepository, put that in place of registry.k8s.io.
- op: test
  path: /spec/containers/0/image
  value: registry.k8s.io/kube-apiserver:@VERSION@
- op: replace
  path: /spec/containers/0/image
  value: "@IMAGE@"
