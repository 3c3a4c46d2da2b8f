# These pods take every call, Train included, and leave the jobs to the training pods.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kerneltd-query
spec:
  replicas: 2
  selector:
    matchLabels: {app: kerneltd, role: query}
  template:
    metadata:
      labels: {app: kerneltd, role: query}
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
          env:
            - {name: KTD_WORKERS, value: "0"}
            # A job is checked against this when it is accepted: half a training pod's memory.
            - {name: KTD_MEMORY_BUDGET_BYTES, value: 4GiB}
          envFrom:
            - secretRef: {name: kerneltd}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
          # The server sizes its threads, cache and memory budget from these limits.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          startupProbe: {grpc: {port: 50051}, periodSeconds: 1, failureThreshold: 60}
          readinessProbe: {grpc: {port: 50051}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {grpc: {port: 50051}, periodSeconds: 10, timeoutSeconds: 5}
          lifecycle:
            # Keeps answering until the Service has stopped sending calls here.
            preStop: {exec: {command: [sleep, "5"]}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: kerneltd-query
spec:
  selector: {app: kerneltd, role: query}
  ports:
    - {name: grpc, port: 50051}
    - {name: http, port: 8080}
