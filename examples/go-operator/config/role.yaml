apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sites
rules:
  - { apiGroups: [""], resources: [configmaps], verbs: [list, patch, watch] }
  - { apiGroups: [apps], resources: [deployments], verbs: [create, list, update, watch] }
