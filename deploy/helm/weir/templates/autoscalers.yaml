{{- range $component := list "node" "router" }}
{{- with (get $.Values $component).autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "weir.metadata" (list $ $component) | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: {{ include "weir.kind" $component }}
    name: {{ include "weir.name" $ }}-{{ $component }}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .cpuPercent }}}
  behavior:
    # Moving state takes CPU too, which is no reason for more nodes.
    scaleUp: {stabilizationWindowSeconds: 120}
    # One drain at a time.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 360}
{{- end }}
{{- end }}
{{- end }}
