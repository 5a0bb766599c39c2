---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web.shop
  namespace: shop
spec:
  replicas: 20
  selector: {matchLabels: &labels {app: web}}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: web
      priorityClassName: system-cluster-critical
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: *labels}, namespaceSelector: {}, topologyKey: kubernetes.io/hostname}
      containers:
        - name: web
          image: example.com/web:1
          envFrom: [{secretRef: {name: database}}, {configMapRef: {name: extras, optional: yes}}]
          resources: {requests: {cpu: 0.5, memory: 64Mi}}
          startupProbe: {httpGet: {port: 8080}, initialDelaySeconds: 20, periodSeconds: 20}
      volumes:
        - {name: settings, configMap: {name: settings, defaultMode: 0644}}
        - {name: uploads, persistentVolumeClaim: {claimName: uploads}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data: {port: "8080"}
---
apiVersion: v1
kind: Secret
metadata: {name: database, annotations: {example.com/copy-to: "*"}}
data: {password: aHVudGVyMg==}
