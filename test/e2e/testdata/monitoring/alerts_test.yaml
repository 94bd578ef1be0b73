# For "promtool test rules". The instance "bad" has every trouble, and "good" has none.
rule_files: [../../../../docs/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="groundwall", instance="bad"}', values: 0x40}
      - {series: 'up{job="groundwall", instance="good"}', values: 1x38 0 0}
      - {series: 'groundwall_reasons_total{code="UNAVAILABLE", instance="bad"}', values: 0+1x40}
      - {series: 'groundwall_reasons_total{code="UNAVAILABLE", instance="good"}', values: 0x34 1x5}
      - {series: 'groundwall_reasons_total{code="TOOL_DRIFT", instance="bad"}', values: 0x35 1x4}
      - {series: 'groundwall_reasons_total{code="TOOL_DRIFT", instance="good"}', values: 0 1x39}
      - {series: 'groundwall_bundle_refused{instance="bad"}', values: 1x40}
      - {series: 'groundwall_bundle_refused{instance="good"}', values: 1x30 0x9}
      - {series: 'groundwall_oldest_hold_age_seconds{job="bad"}', values: 0+60x40}
      - {series: 'groundwall_oldest_hold_age_seconds{job="good"}', values: 0+10x40}
      - {series: 'groundwall_calls_total{tool="bad", mode="enforce", decision="deny"}', values: 0+3x40}
      - {series: 'groundwall_calls_total{tool="bad", mode="enforce", decision="allow"}', values: 0+7x40}
      - {series: 'groundwall_calls_total{tool="good", mode="enforce", decision="review"}', values: 0+1x40}
      - {series: 'groundwall_calls_total{tool="good", mode="enforce", decision="allow"}', values: 0+9x40}
      - {series: 'groundwall_calls_total{tool="good", mode="shadow", decision="deny"}', values: 0+9x40}
      - {series: 'groundwall_calls_total{tool="rare", mode="enforce", decision="deny"}', values: 0x20 3x19}
      - {series: 'groundwall_decision_duration_seconds_bucket{instance="bad", le="1"}', values: 0+5x40}
      - {series: 'groundwall_decision_duration_seconds_bucket{instance="bad", le="4"}', values: 0+10x40}
      - {series: 'groundwall_decision_duration_seconds_bucket{instance="bad", le="+Inf"}', values: 0+10x40}
      - {series: 'groundwall_decision_duration_seconds_bucket{instance="good", le="1"}', values: 0+10x40}
      - {series: 'groundwall_decision_duration_seconds_bucket{instance="good", le="+Inf"}', values: 0+10x40}
    promql_expr_test:
      - expr: sum without (alertstate, severity, code) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="GroundwallDown", job="groundwall", instance="bad"}', value: 1}
          - {labels: '{alertname="GroundwallCannotDecide", instance="bad"}', value: 1}
          - {labels: '{alertname="GroundwallBundleRefused", instance="bad"}', value: 1}
          - {labels: '{alertname="GroundwallToolDrift", instance="bad"}', value: 1}
          - {labels: '{alertname="GroundwallHoldsWaiting", job="bad"}', value: 1}
          - {labels: '{alertname="GroundwallStopsMuch", tool="bad"}', value: 1}
          - {labels: '{alertname="GroundwallSlow", instance="bad"}', value: 1}
