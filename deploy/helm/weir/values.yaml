# Required: the image that you built from deploy/Dockerfile, such as registry.example.com/weir:1.
image: ""
imagePullPolicy: IfNotPresent
# The names of Secrets.
imagePullSecrets: []
# text or json.
logFormat: json

# Required: one of s3, storageClass and existingClaim. It cannot change after the install.
store:
  # s3://bucket/prefix, with ?region=NAME or ?endpoint=URL if need be.
  s3: ""
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. For a role, see node.serviceAccountAnnotations.
  s3Secret: ""
  # A class that offers ReadWriteMany, and how much of it to claim.
  storageClass: ""
  size: 100Gi
  # A ReadWriteMany claim of your own, which group 65532 can write to.
  existingClaim: ""

# A Secret of your own with token and read-token. Without one, the chart makes it.
tokenSecret: ""

tls:
  # A Secret of your own with ca.crt, tls.crt and tls.key. Without one, the chart makes it.
  secret: ""
  # The name that servers expect in each other's certificate.
  serverName: weir
  # Further DNS names for a certificate that the chart makes.
  hosts: []

node:
  replicas: 3
  # Weir uses 80% of the memory limit, half of that for state, and as many threads as the CPU limit.
  resources:
    requests: {cpu: 500m, memory: 2Gi}
    limits: {cpu: 2, memory: 2Gi}
  autoscaling: {enabled: false, minReplicas: 3, maxReplicas: 12, cpuPercent: 80}
  # The source of the volume for a node's copy of stored rows, which can be lost. By default an emptyDir.
  dataVolume: {}
  serviceAccountAnnotations: {}
  # Further flags, such as --secret-env=KAFKA_PASSWORD.
  args: []
  # These are as in a pod.
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

router:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {cpu: 2, memory: 512Mi}
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 8, cpuPercent: 80}
  service: {type: ClusterIP, annotations: {}}
  args: []
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

etcd:
  # A Secret of your own with ca.crt, tls.crt and tls.key. Without one, the chart makes it for its
  # own etcd, and uses none for an external one.
  tlsSecret: ""
  external:
    # URLs. With none, the chart runs an etcd.
    endpoints: []
    # If false, tlsSecret needs only ca.crt.
    clientCertificate: true
    # A Secret with username and password.
    userSecret: ""
  bundled:
    image: gcr.io/etcd-development/etcd:v3.7.5
    # 1, 3 or 5. It cannot change after the install.
    replicas: 3
    storageClass: ""
    size: 8Gi
    resources:
      requests: {cpu: 100m, memory: 512Mi}
      limits: {memory: 1Gi}
    podAnnotations: {}
    nodeSelector: {}
    tolerations: []
    affinity: {}

monitoring:
  # A ServiceMonitor and a PrometheusRule, for the Prometheus operator, and the labels by which it selects them.
  prometheus: {enabled: false, labels: {}}
  # A ConfigMap with the dashboard, and the labels by which Grafana's sidecar selects it.
  grafana: {enabled: false, labels: {grafana_dashboard: "1"}}
