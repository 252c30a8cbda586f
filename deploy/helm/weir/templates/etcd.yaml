{{- if not .Values.etcd.external.endpoints }}
{{- $name := print (include "weir.name" .) "-etcd" }}
{{- $domain := include "weir.etcdDomain" . }}
{{- $etcd := .Values.etcd.bundled }}
{{- $members := list }}
{{- range until (int $etcd.replicas) }}
{{- $members = append $members (printf "%s-%d=https://%s-%d.%s:2380" $name . $name . $domain) }}
{{- end }}
{{- /* The members are fixed at the first start, and fewer pods could be no quorum. */}}
{{- with lookup "apps/v1" "StatefulSet" .Release.Namespace $name }}
{{- $first := dig "annotations" "weir/members" "" .metadata }}
{{- if ne $first (len $members | toString) }}
{{- fail (printf "etcd.bundled.replicas must stay %s: for another number, restore a backup into a new release" $first) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: Service
metadata: {{- include "weir.metadata" (list . "etcd") | nindent 2 }}
spec:
  clusterIP: None
  # Members must find each other before any is ready.
  publishNotReadyAddresses: true
  selector: {{- include "weir.selector" (list . "etcd") | nindent 4 }}
  ports:
    - {name: client, port: 2379, targetPort: client}
    - {name: peer, port: 2380, targetPort: peer}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "weir.metadata" (list . "etcd") | nindent 2 }}
  annotations: {weir/members: {{ len $members | quote }}}
spec:
  replicas: {{ $etcd.replicas }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "weir.selector" (list . "etcd") | nindent 6 }}
  template:
    {{- include "weir.pod" (dict "root" . "component" "etcd" "values" $etcd) | nindent 4 }}
      containers:
        - name: etcd
          image: {{ quote $etcd.image }}
          {{- include "weir.container" $etcd | nindent 10 }}
          command:
            - etcd
            - --name=$(POD)
            - --data-dir=/var/lib/etcd/data
            - --initial-cluster={{ join "," $members }}
            - --initial-advertise-peer-urls=https://$(POD).{{ $domain }}:2380
            - --advertise-client-urls=https://$(POD).{{ $domain }}:2379
            - --listen-peer-urls=https://0.0.0.0:2380
            - --listen-client-urls=https://0.0.0.0:2379
            # With HTTP on another port, gRPC has its own server, which is faster.
            - --listen-client-http-urls=https://127.0.0.1:2378
            # For the probes, which have no certificate. It serves no keys.
            - --listen-metrics-urls=http://0.0.0.0:2381
            {{- range list "--" "--peer-" }}
            - {{ . }}cert-file=/etc/weir/etcd/tls.crt
            - {{ . }}key-file=/etc/weir/etcd/tls.key
            - {{ . }}trusted-ca-file=/etc/weir/etcd/ca.crt
            - {{ . }}client-cert-auth
            {{- end }}
            # A peer must have the certificate, but DNS need not know its new address yet.
            - --peer-skip-client-san-verification
            - --log-level=warn
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: ETCDCTL_ENDPOINTS, value: "https://127.0.0.1:2379"}
            - {name: ETCDCTL_CACERT, value: /etc/weir/etcd/ca.crt}
            - {name: ETCDCTL_CERT, value: /etc/weir/etcd/tls.crt}
            - {name: ETCDCTL_KEY, value: /etc/weir/etcd/tls.key}
          ports:
            - {name: client, containerPort: 2379}
            - {name: peer, containerPort: 2380}
            - {name: metrics, containerPort: 2381}
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
            # The next member stops only once DNS caches have let go of this one's old address.
            initialDelaySeconds: 30
          volumeMounts:
            - {name: data, mountPath: /var/lib/etcd}
            - {name: tls, mountPath: /etc/weir/etcd, readOnly: true}
      volumes:
        {{- include "weir.secretVolume" (dict "name" "tls" "secret" (include "weir.etcdSecret" .) "keys" (list "ca.crt" "tls.crt" "tls.key")) | nindent 8 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $etcd.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ $etcd.size }}}
{{- end }}
