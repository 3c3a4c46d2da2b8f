# The only way in from outside.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kerneltd-proxy
spec:
  replicas: 2
  selector:
    matchLabels: {app: kerneltd-proxy}
  template:
    metadata:
      labels: {app: kerneltd-proxy}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nginx
          image: nginx:stable
          command: [nginx, -p, /tmp, -e, stderr, -c, /etc/kerneltd/nginx.conf, -g, "daemon off;"]
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8443}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          readinessProbe: {tcpSocket: {port: grpc}, periodSeconds: 5}
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: configuration, mountPath: /etc/kerneltd}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: configuration
          projected:
            sources:
              - configMap: {name: kerneltd-proxy}
              - secret:
                  name: kerneltd-tls
                  items:
                    - {key: tls.crt, path: tls/tls.crt}
                    - {key: tls.key, path: tls/tls.key}
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: kerneltd
spec:
  # Make it a LoadBalancer to reach it from outside the cluster.
  type: ClusterIP
  selector: {app: kerneltd-proxy}
  ports:
    - {name: grpc, port: 50051}
    - {name: https, port: 8443}
