# promtool test rules infra/prometheus/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="afterloop", instance="a"}', values: 1x10 0x50 }
      - { series: 'afterloop_ready{instance="a"}', values: 1x10 0x50 }
      - { series: 'afterloop_lag_records{projection="lessons"}', values: 0x10 2000+100x50 }
      - { series: 'afterloop_dead_letters{projection="lessons"}', values: 0x10 1x50 }
      - { series: 'afterloop_commit_seconds_bucket{le="1"}', values: 0+1x10 10x50 }
      - { series: 'afterloop_commit_seconds_bucket{le="5"}', values: 0+1x60 }
      - { series: 'afterloop_commit_seconds_bucket{le="+Inf"}', values: 0+1x60 }
      - { series: 'afterloop_http_requests_total{status="503"}', values: 0x10 0+10x50 }
      - { series: 'afterloop_http_requests_total{route="/healthz", status="200"}', values: 0+1000x60 }
    alert_rule_test:
      - { alertname: AfterloopDown, eval_time: 10m }
      - alertname: AfterloopDown
        eval_time: 50m
        exp_alerts:
          - exp_labels: { job: afterloop, instance: a, severity: critical }
            exp_annotations: { summary: "Prometheus cannot scrape a." }
      - { alertname: AfterloopNotReady, eval_time: 10m }
      - alertname: AfterloopNotReady
        eval_time: 50m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations: { summary: "a is not ready; /readyz says why." }
      - { alertname: AfterloopFallingBehind, eval_time: 10m }
      - alertname: AfterloopFallingBehind
        eval_time: 50m
        exp_alerts:
          - exp_labels: { projection: lessons, severity: warning }
            exp_annotations: { summary: "lessons is behind the log, and is not catching up." }
      - { alertname: AfterloopDeadLetters, eval_time: 10m }
      - alertname: AfterloopDeadLetters
        eval_time: 50m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Some records could not be folded; run afterloop dead-letters." }
      - { alertname: AfterloopSlowCommits, eval_time: 10m }
      - alertname: AfterloopSlowCommits
        eval_time: 50m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "One commit in ten takes over a second; look at the store." }
      - { alertname: AfterloopFailingRequests, eval_time: 10m }
      - alertname: AfterloopFailingRequests
        eval_time: 50m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Over 5% of requests fail, or are refused for load." }
