# Alert rules for Prometheus. They expect the scrape job to be named groundwall.
groups:
  - name: groundwall
    rules:
      - alert: GroundwallDown
        expr: up{job="groundwall"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The gate does not answer its scrapes. Run groundwall doctor.
      - alert: GroundwallCannotDecide
        expr: increase(groundwall_reasons_total{code="UNAVAILABLE"}[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Calls are refused for want of the ledger, a model or a policy. See /health.
      - alert: GroundwallBundleRefused
        expr: groundwall_bundle_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The latest bundle is refused, and an older one is in force. Run groundwall compile.
      - alert: GroundwallToolDrift
        expr: increase(groundwall_reasons_total{code="TOOL_DRIFT"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A tool differs from its pinned definition. Review it with groundwall pin.
      - alert: GroundwallHoldsWaiting
        expr: max by (job) (groundwall_oldest_hold_age_seconds) > 900
        labels: {severity: warning}
        annotations:
          summary: A held call has waited for 15 minutes. See groundwall approvals list.
      - alert: GroundwallStopsMuch
        expr: |
          sum by (server, tool) (increase(groundwall_calls_total{mode="enforce", decision!="allow"}[30m])) > 10
          and
          sum by (server, tool) (increase(groundwall_calls_total{mode="enforce", decision!="allow"}[30m]))
            > 0.2 * sum by (server, tool) (increase(groundwall_calls_total{mode="enforce"}[30m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of a tool's calls are stopped, by an attack or by mistake. See groundwall tune.
      - alert: GroundwallSlow
        expr: histogram_quantile(0.95, sum by (job, instance, le) (rate(groundwall_decision_duration_seconds_bucket[5m]))) > 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One verdict in twenty takes over 2 seconds.
