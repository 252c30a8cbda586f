# For compose and the chart alike. The chart puts its release's job in each selector.
#
# Only the leader has weir_node_status and the weir_pipeline_ metrics that are used here. They move to
# another instance with it, and for a while both may have them. So rules take their max, and never their sum.
groups:
  - name: weir
    rules:
      - alert: WeirNoLeader
        expr: max by (job) (weir_leader{job="weir"}) == 0 or absent(weir_leader{job="weir"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No node is known to lead, so nothing commits and the pipelines' alerts are silent.
          description: Check that the nodes run and reach etcd, and that etcd has a quorum.

      - alert: WeirServerDown
        expr: up{job="weir"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          description: Read its log. If it runs, check the token and the certificate that Prometheus uses.

      - alert: WeirNodeCutOff
        expr: max by (job, node) (weir_node_status{job="weir", status=~"cut off|suspect"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} is cut off, or gossip has lost it."
          description: Check that it reaches the store, and the other nodes by TCP and UDP.

      - alert: WeirCertificateExpiring
        expr: weir_certificate_expiry_seconds{job="weir"} - time() < 7 * 24 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} expires in {{ $value | humanizeDuration }}."
          description: Servers then cannot call each other. Renew it, and they take it up as they run.

      - alert: WeirTokensRefused
        expr: sum by (job, port) (rate(weir_refused_tokens_total{job="weir"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Calls keep coming to the {{ $labels.port }} port with no token, or a wrong one."
          description: A client has an old token, or someone is guessing.

      - alert: WeirStateNearBudget
        expr: weir_node_state_bytes{job="weir"} / weir_node_state_budget_bytes{job="weir"} > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its memory for state."
          description: It takes no more partitions, and pipelines pause at 100%. Add nodes or memory.

      - alert: WeirPipelineFailed
        expr: max by (job, pipeline) (weir_pipeline_status{job="weir", status="failed"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} has failed."
          description: SHOW STREAMING TABLES has the error. Mend the cause, and ALTER it to start it again.

      - alert: WeirPipelineStuck
        expr: max by (job, pipeline) (weir_pipeline_waiting{job="weir"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} has been recovering or waiting for memory for five minutes."
          description: SHOW STREAMING TABLES says what it waits for.

      - alert: WeirPipelineRestarting
        expr: max by (job, pipeline) (increase(weir_pipeline_restarts_total{job="weir"}[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} keeps restarting."
          description: The leader's log has the reasons. Look for a node that is killed, or an unsteady store or etcd.

      - alert: WeirPipelineFallingBehind
        expr: |
          max by (job, pipeline) (weir_pipeline_lag_bytes{job="weir"}) > 64 * 1024 * 1024
          and max by (job, pipeline) (deriv(weir_pipeline_lag_bytes{job="weir"}[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} is {{ $value | humanize1024 }}B behind, and losing ground."
          description: Look for a slow sink or, with SHOW HOT KEYS, a hot key. Otherwise add nodes.

      - alert: WeirWatermarkStalled
        expr: |
          max by (job, pipeline) (changes(weir_pipeline_watermark_seconds{job="weir"}[5m])) == 0
          and max by (job, pipeline) (rate(weir_pipeline_rows_in_total{job="weir"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} reads rows, but its event time stands still."
          description: No window closes. Look for a source that is held up, or a row from the far future.

      - alert: WeirCheckpointsSlow
        expr: |
          max by (job, pipeline) (
            rate(weir_pipeline_checkpoint_seconds_sum{job="weir"}[5m]) / rate(weir_pipeline_checkpoint_seconds_count{job="weir"}[5m])
          ) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A checkpoint of {{ $labels.pipeline }} takes {{ $value | humanizeDuration }}."
          description: Its results are late by as much. Check the store, etcd and the sink.

      - alert: WeirRowsSetAside
        expr: |
          max by (job, pipeline) (
            (rate(weir_pipeline_bad_rows_total{job="weir"}[5m]) + rate(weir_pipeline_late_rows_total{job="weir"}[5m]))
            / rate(weir_pipeline_rows_in_total{job="weir"}[5m])
          ) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} sets {{ $value | humanizePercentage }} of its rows aside as bad or late."
          description: Its results lack them. Mend the producer, or allow the watermark more delay.

      - alert: WeirRowsRefused
        expr: sum by (job, table) (rate(weir_refused_rows_total{job="weir"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Rows that are submitted to {{ $labels.table }} do not fit it."
          description: The producer is told which, and why.

      - alert: WeirSubmitsPushedBack
        expr: sum by (job) (rate(weir_submit_pushbacks_total{job="weir"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Rows come faster than they can be stored.
          description: Check the store and etcd. Otherwise add routers and nodes.

      - alert: WeirSubmitsSlow
        expr: histogram_quantile(0.99, sum by (job, le) (rate(weir_submit_seconds_bucket{job="weir"}[5m]))) > 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One submit in a hundred takes over {{ $value | humanizeDuration }}."
          description: Check the store and etcd.
