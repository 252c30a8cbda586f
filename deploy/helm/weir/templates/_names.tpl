{{/* The start of every object's name. It leaves room for the suffixes that Kubernetes adds. */}}
{{- define "weir.name" -}}
{{- $name := contains "weir" .Release.Name | ternary .Release.Name (print .Release.Name "-weir") }}
{{- if gt (len $name) 45 }}{{ fail "the release's name is too long: use up to 40 characters" }}{{ end }}
{{- $name }}
{{- end }}

{{/* These three take the root and a component. */}}
{{- define "weir.selector" -}}
app.kubernetes.io/name: weir
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "weir.metadata" -}}
{{- $root := first . -}}
name: {{ include "weir.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "weir.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* An autoscaler's count is left as it is. Leaving it out would put it back to one. */}}
{{- define "weir.replicas" -}}
{{- $root := first . }}
{{- $values := get $root.Values (last .) }}
{{- if not $values.autoscaling.enabled -}}
replicas: {{ $values.replicas }}
{{- else }}
{{- with lookup "apps/v1" (include "weir.kind" (last .)) $root.Release.Namespace (print (include "weir.name" $root) "-" (last .)) -}}
replicas: {{ .spec.replicas }}
{{- end }}
{{- end }}
{{- end }}

{{- define "weir.kind" }}{{ eq . "router" | ternary "Deployment" "StatefulSet" }}{{ end }}

{{- define "weir.tokenSecret" }}{{ .Values.tokenSecret | default (print (include "weir.name" .) "-tokens") }}{{ end }}

{{- define "weir.tlsSecret" }}{{ .Values.tls.secret | default (print (include "weir.name" .) "-tls") }}{{ end }}

{{/* Empty if etcd is reached with no certificates. */}}
{{- define "weir.etcdSecret" -}}
{{- if or .Values.etcd.tlsSecret .Values.etcd.external.endpoints }}{{ .Values.etcd.tlsSecret }}
{{- else }}{{ include "weir.name" . }}-etcd-tls{{ end }}
{{- end }}

{{- define "weir.etcdDomain" }}{{ include "weir.name" . }}-etcd.{{ .Release.Namespace }}.svc{{ end }}

{{/* The job label of this release's metrics. */}}
{{- define "weir.job" }}{{ .Release.Namespace }}/{{ include "weir.name" . }}{{ end }}
