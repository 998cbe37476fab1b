# Scrape /metrics as the job "afterloop", with a token that has the scope metrics.
groups:
  - name: afterloop
    rules:
      - alert: AfterloopDown
        expr: up{job="afterloop"} == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "Prometheus cannot scrape {{ $labels.instance }}." }
      - alert: AfterloopNotReady
        expr: afterloop_ready == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} is not ready; /readyz says why." }
      - alert: AfterloopFallingBehind
        expr: max by (job, projection) (afterloop_lag_records > 1000 and deriv(afterloop_lag_records[10m]) >= 0)
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.projection }} is behind the log, and is not catching up." }
      - alert: AfterloopDeadLetters
        expr: max by (job) (afterloop_dead_letters) > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Some records could not be folded; run afterloop dead-letters." }
      - alert: AfterloopSlowCommits
        expr: histogram_quantile(0.9, sum by (job, le) (rate(afterloop_commit_seconds_bucket[10m]))) > 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "One commit in ten takes over a second; look at the store." }
      - alert: AfterloopFailingRequests
        expr: >
          sum by (job) (rate(afterloop_http_requests_total{route!~"/readyz|/healthz|/metrics", status=~"5..|429"}[5m]))
          / sum by (job) (rate(afterloop_http_requests_total{route!~"/readyz|/healthz|/metrics"}[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Over 5% of requests fail, or are refused for load." }
