# Not run by this project's checks. It expects PostgreSQL, an S3 bucket, and two secrets:
#   kubectl create secret generic paperclip-env --from-env-file=paperclip.env
#   kubectl create secret generic paperclip-keys --from-file=$PAPERCLIP_HOME/keys
# The keys are copied into the data folder, where confinement hides them from agents.
apiVersion: v1
kind: Service
metadata: {name: paperclip}
spec:
  selector: {app: paperclip}
  ports: [{port: 80, targetPort: 3100}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: paperclip}
spec:
  serviceName: paperclip
  replicas: 2
  selector:
    matchLabels: {app: paperclip}
  template:
    metadata:
      labels: {app: paperclip}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      securityContext: {runAsUser: 1000, fsGroup: 1000}
      initContainers:
        - name: keys
          image: paperclip
          command: [sh, -c, "install -D -m 600 -t /data/home/keys /keys/signing /keys/vault"]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: keys, mountPath: /keys}
      containers:
        - name: paperclip
          image: paperclip
          envFrom: [{secretRef: {name: paperclip-env}}]
          env: [{name: PAPERCLIP_HOME, value: /data/home}]
          ports: [{containerPort: 3100}]
          readinessProbe:
            httpGet:
              path: /api/health
              port: 3100
              httpHeaders: [{name: Host, value: localhost}]
          volumeMounts: [{name: data, mountPath: /data}]
      volumes:
        - {name: keys, secret: {secretName: paperclip-keys}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
