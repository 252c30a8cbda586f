# A workload that breaks the strictest Pod Security Standard gets a warning here.
apiVersion: v1
kind: Namespace
metadata:
  name: streams
  labels: {pod-security.kubernetes.io/warn: restricted}
---
apiVersion: v1
kind: Secret
metadata: {name: etcd-user, namespace: streams}
stringData: {username: weir, password: unused}
---
# The Prometheus operator's two kinds, without its schemas: the API server checks only their metadata.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: ServiceMonitor, plural: servicemonitors}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: prometheusrules.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: PrometheusRule, plural: prometheusrules}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
