# Only the proxy reaches the gRPC port. The HTTP port stays open to Prometheus; its query routes
# need a token.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kerneltd
spec:
  podSelector:
    matchLabels: {app: kerneltd}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: kerneltd-proxy}
      ports: [{port: 50051}]
    - ports: [{port: 8080}]
