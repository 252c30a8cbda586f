{{- with .Values.store.storageClass }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "weir.metadata" (list $ "store") | nindent 2 }}
  # It outlasts an uninstall, as etcd's claims do.
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: {{ quote . }}
  resources:
    requests: {storage: {{ $.Values.store.size }}}
{{- end }}
