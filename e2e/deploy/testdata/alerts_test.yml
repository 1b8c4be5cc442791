rule_files: [../../../deploy/alerts.yml]

tests:
  - name: a healthy pair, with denials, one lost reply and a rollout, is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="admissiond", instance="a"}', values: 1x30}
      - {series: 'up{job="admissiond", instance="b"}', values: 1x25 0x4}
      - {series: 'admissiond_decisions_total{instance="a", verdict="denied"}', values: 0+5x30}
      - {series: 'admissiond_decisions_total{instance="a", verdict="failed"}', values: 1x30}
      - {series: 'admissiond_upstream_errors_total{instance="a"}', values: 0x28 1x1}
      - {series: 'admissiond_policy_last_reload_successful{instance="a"}', values: 1x30}
      - {series: 'admissiond_policy_revision_info{instance="a", revision="1"}', values: 1x30}
      - {series: 'admissiond_policy_revision_info{instance="b", revision="2"}', values: _x25 1x5}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: []}

  - name: no replica at all
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{alertname="AdmissiondDown"}', value: 1}]

  - name: everything else goes wrong
    interval: 1m
    input_series:
      - {series: 'up{job="admissiond", instance="a"}', values: 1x30}
      - {series: 'up{job="admissiond", instance="b"}', values: 0x30}
      - {series: 'admissiond_decisions_total{instance="a", verdict="overloaded"}', values: 0+1x30}
      # The first failure since the start.
      - {series: 'admissiond_decisions_total{instance="a", verdict="failed"}', values: _x27 1x3}
      - {series: 'admissiond_upstream_errors_total{instance="a"}', values: 0+1x30}
      - {series: 'admissiond_policy_last_reload_successful{instance="a"}', values: 0x30}
      - {series: 'admissiond_policy_revision_info{instance="a", revision="1"}', values: 1x30}
      - {series: 'admissiond_policy_revision_info{instance="c", revision="2"}', values: 1x30}
      - {series: 'admissiond_decision_duration_seconds_bucket{instance="a", le="2.048"}', values: 0+1x30}
      - {series: 'admissiond_decision_duration_seconds_bucket{instance="a", le="4.096"}', values: 0+2x30}
      - {series: 'admissiond_decision_duration_seconds_bucket{instance="a", le="+Inf"}', values: 0+2x30}
      - {series: 'admissiond_process_open_fds{job="admissiond", instance="a"}', values: 900x30}
      - {series: 'admissiond_process_max_fds{job="admissiond", instance="a"}', values: 1024x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="AdmissiondReplicaDown"}', value: 1}
          - {labels: '{alertname="AdmissiondAdmissionsFailing"}', value: 2}
          - {labels: '{alertname="AdmissiondUpstreamUnreachable"}', value: 1}
          - {labels: '{alertname="AdmissiondPoliciesStale"}', value: 1}
          - {labels: '{alertname="AdmissiondReplicasDisagree"}', value: 1}
          - {labels: '{alertname="AdmissiondSlow"}', value: 1}
          - {labels: '{alertname="AdmissiondRunningOutOfSockets"}', value: 1}
