{{- range empty .Values.etcd.external.endpoints | ternary (list "node" "router" "etcd") (list "node" "router") }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "weir.metadata" (list $ .) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "weir.selector" (list $ .) | nindent 6 }}
{{- end }}
