{{- $name := include "weir.name" . }}
{{- $node := .Values.node }}
{{- $store := .Values.store }}
{{- if ne 1 (list $store.s3 $store.storageClass $store.existingClaim | compact | len) }}
{{- fail "the nodes need one store: set store.s3, or store.storageClass to a class that offers ReadWriteMany, or store.existingClaim" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "weir.metadata" (list . "node") | nindent 2 }}
  annotations: {{ toJson $node.serviceAccountAnnotations }}
---
apiVersion: v1
kind: Service
metadata: {{- include "weir.metadata" (list . "node") | nindent 2 }}
spec:
  clusterIP: None
  # A node is called while it joins and while it drains, and is ready during neither.
  publishNotReadyAddresses: true
  selector: {{- include "weir.selector" (list . "node") | nindent 4 }}
  ports:
    - {name: grpc, port: 7070, targetPort: grpc}
    - {name: https, port: 7071, targetPort: https}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "weir.metadata" (list . "node") | nindent 2 }}
spec:
  {{- include "weir.replicas" (list . "node") | nindent 2 }}
  serviceName: {{ $name }}-node
  # A lost node holds no other up. Updates still go one at a time.
  podManagementPolicy: Parallel
  # Time for a node's partitions to come back before the next gives up its own.
  minReadySeconds: 20
  selector:
    matchLabels: {{- include "weir.selector" (list . "node") | nindent 6 }}
  template:
    {{- include "weir.pod" (dict "root" . "component" "node" "values" $node) | nindent 4 }}
      serviceAccountName: {{ $name }}-node
      # SIGTERM drains a node, for up to five minutes.
      terminationGracePeriodSeconds: 330
      containers:
        - name: node
          {{- include "weir.server" (dict "root" . "values" $node) | nindent 10 }}
          args:
            - node
            - {{ print "--store=" ($store.s3 | default "/store") | quote }}
            {{- include "weir.more" $node.args | indent 12 }}
          env:
            - {name: WEIR_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            # Not its name, which DNS gives as the last pod's address for a while after a restart.
            - {name: WEIR_ADVERTISE, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            # Kubernetes copies this label from the machine since 1.35. Before that, it is empty.
            - {name: WEIR_ZONE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['topology.kubernetes.io/zone']"}}}
            {{- include "weir.env" . | nindent 12 }}
            {{- include "weir.more" $node.env | indent 12 }}
          {{- with $store.s3Secret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/weir}
            {{- if not $store.s3 }}
            - {name: store, mountPath: /store}
            {{- end }}
            {{- include "weir.volumeMounts" . | nindent 12 }}
            {{- include "weir.more" $node.volumeMounts | indent 12 }}
      volumes:
        - {{ $node.dataVolume | default (dict "emptyDir" dict) | merge (dict "name" "data") | toJson }}
        {{- if not $store.s3 }}
        - {name: store, persistentVolumeClaim: {claimName: {{ $store.existingClaim | default (print $name "-store") | quote }}}}
        {{- end }}
        {{- include "weir.volumes" . | nindent 8 }}
        {{- include "weir.more" $node.volumes | indent 8 }}
