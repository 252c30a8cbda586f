image: registry.example.com:5000/weir:1
imagePullSecrets: [registry]
store: {s3: "s3://bucket/weir?endpoint=http://s3:9000&region=eu-west-1", s3Secret: s3}
tls: {hosts: [weir.example.com]}
node:
  autoscaling: {enabled: true}
  dataVolume:
    ephemeral:
      volumeClaimTemplate:
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}
  serviceAccountAnnotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::1:role/weir"}
  args: [--files=/files, --secret-env=KAFKA_PASSWORD]
  env: [{name: KAFKA_PASSWORD, valueFrom: {secretKeyRef: {name: kafka, key: password}}}]
  volumes: [{name: files, persistentVolumeClaim: {claimName: files}}]
  volumeMounts: [{name: files, mountPath: /files}]
  podAnnotations: {restarted: "1"}
  nodeSelector: {pool: streams}
  tolerations: [{key: streams, operator: Exists}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app.kubernetes.io/component: node}}}
router:
  autoscaling: {enabled: true}
  service: {type: LoadBalancer, annotations: {example.com/internal: "true"}}
etcd:
  bundled: {replicas: 5, storageClass: fast}
monitoring:
  prometheus: {enabled: true, labels: {release: prometheus}}
  grafana: {enabled: true}
