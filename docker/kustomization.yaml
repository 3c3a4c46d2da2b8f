# kubectl apply -k docker
# It needs the secrets `kerneltd` and `kerneltd-tls`: see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/proxy.yaml
  - kubernetes/query.yaml
  - kubernetes/training.yaml
  - kubernetes/network-policy.yaml
configMapGenerator:
  - name: kerneltd-proxy
    files: [nginx.conf, kubernetes/replicas.conf]
images:
  # Where you pushed the image.
  - name: kerneltd
    newName: registry.example.com/kerneltd
    newTag: latest
