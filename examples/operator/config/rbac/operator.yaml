apiVersion: v1
kind: Namespace
metadata: { name: shop }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: operator, namespace: shop }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: operator, namespace: shop }
rules:
  - { apiGroups: [""], resources: [secrets], verbs: [create, get] }
  - { apiGroups: [shop.example.com], resources: [databases], verbs: [list, update, watch] }
  - { apiGroups: [shop.example.com], resources: [databases/status], verbs: [update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: operator, namespace: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator }
subjects:
  - { kind: ServiceAccount, name: operator, namespace: shop }
