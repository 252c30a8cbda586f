{{/* The start of every pod's template. It takes root, component and values. */}}
{{- define "weir.pod" -}}
{{- $selector := include "weir.selector" (list .root .component) -}}
metadata:
  labels: {{- $selector | nindent 4 }}
  annotations: {{ toJson .values.podAnnotations }}
spec:
  automountServiceAccountToken: false
  # Services would otherwise set variables that begin with WEIR_ or ETCD_.
  enableServiceLinks: false
  {{- with .root.Values.imagePullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  {{- range $key, $value := pick .values "nodeSelector" "tolerations" "affinity" }}
  {{- with $value }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  topologySpreadConstraints:
    {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- $selector | nindent 10 }}
    {{- end }}
{{- end }}

{{/* What every container has. It takes the component's values. */}}
{{- define "weir.container" -}}
resources: {{ toJson .resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{/* A volume with only some keys of a Secret. It takes name, secret and keys. */}}
{{- define "weir.secretVolume" -}}
- name: {{ .name }}
  secret:
    secretName: {{ quote .secret }}
    defaultMode: 0440
    items:
      {{- range .keys }}
      - {key: {{ . }}, path: {{ . }}}
      {{- end }}
{{- end }}
