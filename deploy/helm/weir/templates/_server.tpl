{{/* What nodes and routers share. Each takes the root, unless it says otherwise. */}}

{{/* It takes root and values. */}}
{{- define "weir.server" -}}
image: {{ required "set image to the one that you built from deploy/Dockerfile and pushed" .root.Values.image | quote }}
imagePullPolicy: {{ .root.Values.imagePullPolicy }}
{{ include "weir.container" .values }}
ports:
  - {name: grpc, containerPort: 7070}
  - {name: https, containerPort: 7071}
  - {name: postgres, containerPort: 7072}
# This outlasts the wait for etcd.
startupProbe:
  httpGet: {path: /healthz, port: https, scheme: HTTPS}
  periodSeconds: 2
  failureThreshold: 90
livenessProbe:
  httpGet: {path: /healthz, port: https, scheme: HTTPS}
  timeoutSeconds: 5
  failureThreshold: 6
# No server is ready while the cluster has no leader. This outlasts an election, during which they hold calls.
readinessProbe:
  httpGet: {path: /readyz, port: https, scheme: HTTPS}
  periodSeconds: 5
  timeoutSeconds: 4
  failureThreshold: 4
{{- end }}

{{- define "weir.etcdKeys" -}}
{{- $external := .Values.etcd.external }}
{{- if and $external.endpoints (not $external.clientCertificate) }}ca.crt{{ else }}ca.crt tls.crt tls.key{{ end }}
{{- end }}

{{/* Set in the environment, these serve `kubectl exec … -- weir sql` too. */}}
{{- define "weir.env" -}}
{{- $endpoints := .Values.etcd.external.endpoints }}
{{- if not $endpoints }}
{{- range until (int .Values.etcd.bundled.replicas) }}
{{- $endpoints = append $endpoints (printf "https://%s-etcd-%d.%s:2379" (include "weir.name" $) . (include "weir.etcdDomain" $)) }}
{{- end }}
{{- end -}}
- {name: WEIR_LOG_FORMAT, value: {{ .Values.logFormat }}}
- {name: WEIR_TOKEN_FILE, value: /etc/weir/tokens/token}
- {name: WEIR_READ_TOKEN_FILE, value: /etc/weir/tokens/read-token}
- {name: WEIR_TLS_CA, value: /etc/weir/tls/ca.crt}
- {name: WEIR_TLS_CERT, value: /etc/weir/tls/tls.crt}
- {name: WEIR_TLS_KEY, value: /etc/weir/tls/tls.key}
- {name: WEIR_TLS_SERVER_NAME, value: {{ quote .Values.tls.serverName }}}
- {name: WEIR_ETCD, value: {{ join "," $endpoints | quote }}}
- {name: WEIR_ETCD_WAIT, value: 2m}
{{- if include "weir.etcdSecret" . }}
- {name: WEIR_ETCD_CA, value: /etc/weir/etcd/ca.crt}
{{- if contains "tls.crt" (include "weir.etcdKeys" .) }}
- {name: WEIR_ETCD_CERT, value: /etc/weir/etcd/tls.crt}
- {name: WEIR_ETCD_KEY, value: /etc/weir/etcd/tls.key}
{{- end }}
{{- end }}
{{- with .Values.etcd.external.userSecret }}
- {name: WEIR_ETCD_USER, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: username}}}
- {name: WEIR_ETCD_PASSWORD, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: password}}}
{{- end }}
{{- end }}

{{- define "weir.volumeMounts" -}}
- {name: tmp, mountPath: /tmp}
- {name: tokens, mountPath: /etc/weir/tokens, readOnly: true}
- {name: tls, mountPath: /etc/weir/tls, readOnly: true}
{{- if include "weir.etcdSecret" . }}
- {name: etcd-tls, mountPath: /etc/weir/etcd, readOnly: true}
{{- end }}
{{- end }}

{{- define "weir.volumes" -}}
- {name: tmp, emptyDir: {}}
{{ include "weir.secretVolume" (dict "name" "tokens" "secret" (include "weir.tokenSecret" .) "keys" (list "token" "read-token")) }}
{{ include "weir.secretVolume" (dict "name" "tls" "secret" (include "weir.tlsSecret" .) "keys" (list "ca.crt" "tls.crt" "tls.key")) }}
{{- with include "weir.etcdSecret" . }}
{{ include "weir.secretVolume" (dict "name" "etcd-tls" "secret" . "keys" (include "weir.etcdKeys" $ | splitList " ")) }}
{{- end }}
{{- end }}

{{/* Adds a list's entries to the list above. */}}
{{- define "weir.more" }}{{ range . }}
- {{ toJson . }}
{{- end }}{{ end }}
