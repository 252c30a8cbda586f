{{- $name := include "weir.name" . }}
{{- $namespace := .Release.Namespace }}

{{- /*
A certificate with an authority of its own. Both outlast upgrades, but that a change of hosts
has the authority sign a new certificate. No pod mounts ca.key. It takes root, component and hosts.
*/}}
{{- define "weir.certificate" }}
{{- $name := print (include "weir.name" .root) "-" .component }}
{{- $old := lookup "v1" "Secret" .root.Release.Namespace $name }}
{{- $data := $old.data | default dict }}
{{- $hosts := join "," .hosts }}
{{- if not $data }}
{{- $ca := genCAWithKey (print $name " CA") 3650 (genPrivateKey "ecdsa") }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "ca.key" (b64enc $ca.Key) }}
{{- end }}
{{- if ne $hosts (dig "metadata" "annotations" "weir/hosts" "" $old) }}
{{- $ca := buildCustomCert (get $data "ca.crt") (get $data "ca.key") }}
{{- $leaf := genSignedCertWithKey $name (list "127.0.0.1" "::1") .hosts 3650 $ca (genPrivateKey "ecdsa") }}
{{- $data = merge (dict "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key)) $data }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "weir.metadata" (list .root .component) | nindent 2 }}
  annotations: {weir/hosts: {{ quote $hosts }}}
type: kubernetes.io/tls
data: {{ toJson $data }}
{{- end }}

{{- if not .Values.tokenSecret }}
{{- $old := (lookup "v1" "Secret" $namespace (include "weir.tokenSecret" .)).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "weir.metadata" (list . "tokens") | nindent 2 }}
data:
  {{- range list "token" "read-token" }}
  {{ . }}: {{ get $old . | default (randAlphaNum 32 | b64enc) | quote }}
  {{- end }}
{{- end }}

{{- if not .Values.tls.secret }}
{{- $router := print $name "-router" }}
{{- $service := print $router "." $namespace }}
{{- $hosts := list .Values.tls.serverName "localhost" $router $service (print $service ".svc") (print $service ".svc.cluster.local") }}
{{- include "weir.certificate" (dict "root" . "component" "tls" "hosts" (concat $hosts .Values.tls.hosts)) }}
{{- end }}

{{- if not (or .Values.etcd.tlsSecret .Values.etcd.external.endpoints) }}
{{- include "weir.certificate" (dict "root" . "component" "etcd-tls" "hosts" (list (print "*." (include "weir.etcdDomain" .)))) }}
{{- end }}
