# These pods take jobs from the database. No Service sends them calls.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kerneltd-training
spec:
  replicas: 2
  selector:
    matchLabels: {app: kerneltd, role: training}
  template:
    metadata:
      labels: {app: kerneltd, role: training}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: kerneltd
          envFrom:
            - secretRef: {name: kerneltd}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
          # The server sizes its threads, cache and memory budget from these limits.
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi}
          startupProbe: {grpc: {port: 50051}, periodSeconds: 1, failureThreshold: 60}
          readinessProbe: {grpc: {port: 50051}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {grpc: {port: 50051}, periodSeconds: 10, timeoutSeconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
