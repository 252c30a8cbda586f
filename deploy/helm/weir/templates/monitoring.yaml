{{- with .Values.monitoring.prometheus }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ include "weir.metadata" (list $ "metrics") | fromYaml | merge (dict "labels" (deepCopy .labels)) | toJson }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: weir
      app.kubernetes.io/instance: {{ quote $.Release.Name }}
  endpoints:
    - port: https
      scheme: https
      interval: 15s
      authorization:
        credentials: {name: {{ include "weir.tokenSecret" $ | quote }}, key: read-token}
      tlsConfig:
        serverName: {{ quote $.Values.tls.serverName }}
        ca:
          secret: {name: {{ include "weir.tlsSecret" $ | quote }}, key: ca.crt}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "weir.job" $ | quote }}}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ include "weir.metadata" (list $ "alerts") | fromYaml | merge (dict "labels" (deepCopy .labels)) | toJson }}
spec: {{- $.Files.Get "files/alerts.yaml" | replace `job="weir"` (printf "job=%q" (include "weir.job" $)) | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.grafana }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ include "weir.metadata" (list $ "dashboard") | fromYaml | merge (dict "labels" (deepCopy .labels)) | toJson }}
data:
  weir.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
