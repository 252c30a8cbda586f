{{- $router := .Values.router }}
apiVersion: v1
kind: Service
metadata:
  {{- include "weir.metadata" (list . "router") | nindent 2 }}
  annotations: {{ toJson $router.service.annotations }}
spec:
  type: {{ $router.service.type }}
  selector: {{- include "weir.selector" (list . "router") | nindent 4 }}
  ports:
    - {name: grpc, port: 7070, targetPort: grpc}
    - {name: https, port: 7071, targetPort: https}
    - {name: postgres, port: 7072, targetPort: postgres}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "weir.metadata" (list . "router") | nindent 2 }}
spec:
  {{- include "weir.replicas" (list . "router") | nindent 2 }}
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "weir.selector" (list . "router") | nindent 6 }}
  template:
    {{- include "weir.pod" (dict "root" . "component" "router" "values" $router) | nindent 4 }}
      # For the sleep below, and then 20 s for statements that are under way.
      terminationGracePeriodSeconds: 45
      containers:
        - name: router
          {{- include "weir.server" (dict "root" . "values" $router) | nindent 10 }}
          # New connections come until every proxy has heard that the pod is going.
          lifecycle:
            preStop:
              sleep: {seconds: 15}
          args:
            - router
            {{- include "weir.more" $router.args | indent 12 }}
          env:
            {{- include "weir.env" . | nindent 12 }}
            {{- include "weir.more" $router.env | indent 12 }}
          volumeMounts:
            {{- include "weir.volumeMounts" . | nindent 12 }}
            {{- include "weir.more" $router.volumeMounts | indent 12 }}
      volumes:
        {{- include "weir.volumes" . | nindent 8 }}
        {{- include "weir.more" $router.volumes | indent 8 }}
