# A control plane that runs as one pod in another cluster, and stores in a volume. docs/hosted.md says how to fill it in.
apiVersion: v1
kind: Service
metadata:
  name: control-plane
spec:
  type: LoadBalancer
  # Some load balancers take the address from an annotation instead.
  loadBalancerIP: "@ADDRESS@"
  selector: { app: control-plane }
  ports:
    - { name: https, port: 6443 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: control-plane
spec:
  # Only one server can open a data folder.
  replicas: 1
  serviceName: control-plane
  selector:
    matchLabels: { app: control-plane }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
  template:
    metadata:
      labels: { app: control-plane }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - name: pki
          secret: { secretName: control-plane-pki, defaultMode: 0440 }
        - name: kubeconfigs
          secret: { secretName: control-plane-kubeconfigs, defaultMode: 0440 }
      containers:
        - name: keelson
          image: "@IMAGE@"
          command:
            - kube-apiserver
            - --data-dir=/var/lib/keelson/data
            - --advertise-address=@ADDRESS@
            - --service-cluster-ip-range=10.96.0.0/12
            - --allow-privileged=true
            - --authorization-mode=Node,RBAC
            - --enable-admission-plugins=NodeRestriction
            - --enable-bootstrap-token-auth=true
            - --client-ca-file=/pki/ca.crt
            - --tls-cert-file=/pki/apiserver.crt
            - --tls-private-key-file=/pki/apiserver.key
            - --service-account-issuer=https://kubernetes.default.svc.cluster.local
            - --service-account-key-file=/pki/sa.pub
            - --service-account-signing-key-file=/pki/sa.key
            - --kubelet-client-certificate=/pki/apiserver-kubelet-client.crt
            - --kubelet-client-key=/pki/apiserver-kubelet-client.key
            - --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
            - --proxy-client-cert-file=/pki/front-proxy-client.crt
            - --proxy-client-key-file=/pki/front-proxy-client.key
            - --requestheader-client-ca-file=/pki/front-proxy-ca.crt
            - --requestheader-allowed-names=front-proxy-client
            - --requestheader-username-headers=X-Remote-User
            - --requestheader-group-headers=X-Remote-Group
            - --requestheader-extra-headers-prefix=X-Remote-Extra-
          volumeMounts:
            - { name: data, mountPath: /var/lib/keelson }
            - { name: pki, mountPath: /pki, readOnly: true }
          # The port opens once the data folder has been read.
          startupProbe:
            httpGet: { scheme: HTTPS, port: 6443, path: /livez }
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: { scheme: HTTPS, port: 6443, path: /livez }
            timeoutSeconds: 15
            failureThreshold: 8
          readinessProbe:
            httpGet: { scheme: HTTPS, port: 6443, path: /readyz }
            periodSeconds: 2
            timeoutSeconds: 15
          resources:
            requests: { cpu: 100m, memory: 300Mi }
          securityContext: &confined
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
        # These two need no election, since there is one pod, and open no port.
        - name: kube-controller-manager
          image: registry.k8s.io/kube-controller-manager:@VERSION@
          command:
            - kube-controller-manager
            - --kubeconfig=/kubeconfigs/controller-manager.conf
            - --master=https://localhost:6443
            - --leader-elect=false
            - --secure-port=0
            - --controllers=*,bootstrapsigner,tokencleaner
            - --use-service-account-credentials=true
            - --service-account-private-key-file=/pki/sa.key
            - --root-ca-file=/pki/ca.crt
            - --cluster-signing-cert-file=/pki/ca.crt
            - --cluster-signing-key-file=/pki/ca.key
          volumeMounts:
            - { name: pki, mountPath: /pki, readOnly: true }
            - { name: kubeconfigs, mountPath: /kubeconfigs, readOnly: true }
          resources:
            requests: { cpu: 50m, memory: 100Mi }
          securityContext: *confined
        - name: kube-scheduler
          image: registry.k8s.io/kube-scheduler:@VERSION@
          command:
            - kube-scheduler
            - --kubeconfig=/kubeconfigs/scheduler.conf
            - --master=https://localhost:6443
            - --leader-elect=false
            - --secure-port=0
          volumeMounts:
            - { name: kubeconfigs, mountPath: /kubeconfigs, readOnly: true }
          resources:
            requests: { cpu: 50m, memory: 50Mi }
          securityContext: *confined
