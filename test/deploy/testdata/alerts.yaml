# For promtool test rules. Each case has series that should fire, beside healthy ones that should not.
rule_files: [../../../deploy/helm/weir/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: with nothing to scrape, there is no leader
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 2m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertname="WeirNoLeader", alertstate="firing", job="weir", severity="critical"}'}

  - name: an election is no alarm, and a long one is
    interval: 1m
    input_series:
      - {series: 'weir_leader{job="weir", instance="a"}', values: 1 0 0 0 0 0 0}
      - {series: 'weir_leader{job="weir", instance="b"}', values: 0 0 1 1 0 0 0}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[5m])', eval_time: 4m}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {value: 1, labels: '{alertname="WeirNoLeader"}'}

  - name: servers
    interval: 1m
    input_series:
      - {series: 'weir_leader{job="weir", instance="well"}', values: 1x20}
      - {series: 'up{job="weir", instance="well"}', values: 1x20}
      - {series: 'up{job="weir", instance="ill"}', values: 0x20}
      - {series: 'up{job="other", instance="stranger"}', values: 0x20}
      - {series: 'weir_node_status{job="weir", node="well", status="up"}', values: 1x20}
      - {series: 'weir_node_status{job="weir", node="ill", status="cut off"}', values: 1x20}
      - {series: 'weir_certificate_expiry_seconds{job="weir", instance="well"}', values: 2000000x20}
      - {series: 'weir_certificate_expiry_seconds{job="weir", instance="ill"}', values: 500000x20}
      - {series: 'weir_node_state_bytes{job="weir", instance="well"}', values: 80x20}
      - {series: 'weir_node_state_bytes{job="weir", instance="ill"}', values: 95x20}
      - {series: 'weir_node_state_budget_bytes{job="weir", instance="well"}', values: 100x20}
      - {series: 'weir_node_state_budget_bytes{job="weir", instance="ill"}', values: 100x20}
      - {series: 'weir_refused_tokens_total{job="weir", port="http"}', values: 0+1x20}
      - {series: 'weir_refused_tokens_total{job="weir", port="pg"}', values: 0+60x20}
    promql_expr_test:
      - expr: count by (alertname, instance, node, port) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: '{alertname="WeirServerDown", instance="ill"}'}
          - {value: 1, labels: '{alertname="WeirNodeCutOff", node="ill"}'}
          - {value: 1, labels: '{alertname="WeirCertificateExpiring", instance="ill"}'}
          - {value: 1, labels: '{alertname="WeirStateNearBudget", instance="ill"}'}
          - {value: 1, labels: '{alertname="WeirTokensRefused", port="pg"}'}

  - name: pipelines
    interval: 1m
    input_series:
      - {series: 'weir_leader{job="weir"}', values: 1x20}
      - {series: 'weir_pipeline_status{job="weir", pipeline="well", status="running"}', values: 1x20}
      - {series: 'weir_pipeline_status{job="weir", pipeline="well", status="failed"}', values: 0x20}
      - {series: 'weir_pipeline_waiting{job="weir", pipeline="well"}', values: 0x17 1 1 1}
      - {series: 'weir_pipeline_status{job="weir", pipeline="ill", status="failed"}', values: 1x20}
      - {series: 'weir_pipeline_restarts_total{job="weir", pipeline="well"}', values: 7x10 8x9}
      - {series: 'weir_pipeline_restarts_total{job="weir", pipeline="ill"}', values: 0+1x20}
      - {series: 'weir_pipeline_lag_bytes{job="weir", pipeline="well"}', values: 900000000-1000000x20}
      - {series: 'weir_pipeline_lag_bytes{job="weir", pipeline="idle"}', values: 0+1x20}
      - {series: 'weir_pipeline_lag_bytes{job="weir", pipeline="ill"}', values: 100000000+1000000x20}
      - {series: 'weir_pipeline_rows_in_total{job="weir", pipeline="well"}', values: 0+1000x20}
      - {series: 'weir_pipeline_rows_in_total{job="weir", pipeline="idle"}', values: 50x20}
      - {series: 'weir_pipeline_rows_in_total{job="weir", pipeline="ill"}', values: 0+1000x20}
      - {series: 'weir_pipeline_watermark_seconds{job="weir", pipeline="well"}', values: 0+60x20}
      - {series: 'weir_pipeline_watermark_seconds{job="weir", pipeline="idle"}', values: 9x20}
      - {series: 'weir_pipeline_watermark_seconds{job="weir", pipeline="ill"}', values: 9x20}
      - {series: 'weir_pipeline_bad_rows_total{job="weir", pipeline="well"}', values: 0+1x20}
      - {series: 'weir_pipeline_late_rows_total{job="weir", pipeline="well"}', values: 0+1x20}
      - {series: 'weir_pipeline_bad_rows_total{job="weir", pipeline="ill"}', values: 0+8x20}
      - {series: 'weir_pipeline_late_rows_total{job="weir", pipeline="ill"}', values: 0+8x20}
      - {series: 'weir_pipeline_checkpoint_seconds_sum{job="weir", pipeline="well"}', values: 0+30x20}
      - {series: 'weir_pipeline_checkpoint_seconds_count{job="weir", pipeline="well"}', values: 0+60x20}
      - {series: 'weir_pipeline_checkpoint_seconds_sum{job="weir", pipeline="ill"}', values: 0+60x20}
      - {series: 'weir_pipeline_checkpoint_seconds_count{job="weir", pipeline="ill"}', values: 0+2x20}
    promql_expr_test:
      - expr: count by (alertname, pipeline) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: '{alertname="WeirPipelineFailed", pipeline="ill"}'}
          - {value: 1, labels: '{alertname="WeirPipelineRestarting", pipeline="ill"}'}
          - {value: 1, labels: '{alertname="WeirPipelineFallingBehind", pipeline="ill"}'}
          - {value: 1, labels: '{alertname="WeirWatermarkStalled", pipeline="ill"}'}
          - {value: 1, labels: '{alertname="WeirRowsSetAside", pipeline="ill"}'}
          - {value: 1, labels: '{alertname="WeirCheckpointsSlow", pipeline="ill"}'}

  - name: a change of leader neither resets an alert nor raises one
    interval: 1m
    input_series:
      - {series: 'weir_leader{job="weir"}', values: 1x6}
      - {series: 'weir_pipeline_waiting{job="weir", instance="a", pipeline="p"}', values: 1 1 1 stale}
      - {series: 'weir_pipeline_waiting{job="weir", instance="b", pipeline="p"}', values: _ _ _ 1 1 1 1}
      - {series: 'weir_pipeline_restarts_total{job="weir", instance="a", pipeline="p"}', values: 90 90 90 stale}
      - {series: 'weir_pipeline_restarts_total{job="weir", instance="b", pipeline="p"}', values: _ _ _ 91 91 91 91}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {value: 1, labels: '{alertname="WeirPipelineStuck"}'}

  - name: submits
    interval: 1m
    input_series:
      - {series: 'weir_leader{job="weir"}', values: 1x30}
      - {series: 'weir_refused_rows_total{job="weir", table="t"}', values: 3x15 4+1x14}
      - {series: 'weir_submit_pushbacks_total{job="weir"}', values: 3x15 4+1x14}
      - {series: 'weir_submit_seconds_bucket{job="weir", le="1.024"}', values: 0+100x15 1550+50x14}
      - {series: 'weir_submit_seconds_bucket{job="weir", le="4.096"}', values: 0+100x30}
      - {series: 'weir_submit_seconds_bucket{job="weir", le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 15m}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: '{alertname="WeirRowsRefused"}'}
          - {value: 1, labels: '{alertname="WeirSubmitsPushedBack"}'}
          - {value: 1, labels: '{alertname="WeirSubmitsSlow"}'}
