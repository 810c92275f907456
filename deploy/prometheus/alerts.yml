# docs/monitoring.md has the cure for each. Every worker shows the store's gauges, hence `max by`.
groups:
  - name: winnow-service
    rules:
      - alert: WinnowWorkerDown
        expr: up{job="winnow"} == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} does not answer." }
      - alert: WinnowWorkerNotReady
        expr: winnow_ready == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} is not ready. Its /readyz says why." }
      - alert: WinnowTrouble
        expr: max by (code, topic, cause) (winnow_trouble) > 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.cause }}" }
      - alert: WinnowSettingsDiffer
        expr: count(count_values("checksum", winnow_settings_checksum)) > 1
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Workers are running with different settings." }
      - alert: WinnowIngestStalled
        expr: >
          sum(max by (topic, partition) (winnow_consumer_lag_records)) > 0
          and sum(rate(winnow_facts_total[5m])) + sum(rate(winnow_dead_letters_total[5m])) == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "{{ $value }} records wait, and none is being stored." }
      - alert: WinnowIngestLagging
        expr: sum by (topic) (max by (topic, partition) (winnow_consumer_lag_records)) > 10000
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "{{ $value }} records of {{ $labels.topic }} wait." }
      - alert: WinnowRecordsExpired
        expr: winnow_expired_records_total > 0
        labels: { severity: critical }
        annotations: { summary: "Kafka deleted {{ $value }} records before they were stored." }
      - alert: WinnowOutboxStuck
        expr: max(winnow_outbox_messages) > 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "{{ $value }} messages have not reached Kafka." }
      - alert: WinnowForecastLate
        expr: max(winnow_step_wait_seconds{phase="forecast"}) > 90
        labels: { severity: critical }
        annotations: { summary: "A forecast has been due for {{ $value | humanizeDuration }}." }
      - alert: WinnowJobsWaiting
        expr: max by (phase) (winnow_step_wait_seconds{phase=~"train|revalue"}) > 2 * 3600
        labels: { severity: warning }
        annotations: { summary: "A {{ $labels.phase }} job has been due for over two hours." }
      - alert: WinnowDeadLetters
        expr: sum by (topic) (increase(winnow_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations: { summary: "Messages of {{ $labels.topic }} are being refused." }

  - name: winnow-series
    rules:
      - alert: WinnowForecastMissing
        # The day on which clocks go back has 25 hours.
        expr: >
          max by (series, product) (winnow_forecast_age_seconds{product="day_ahead"}) > 25 * 3600
          or max by (series, product) (winnow_forecast_age_seconds{product="intraday"}) > 3600
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.series }} has missed a {{ $labels.product }} forecast." }
      - alert: WinnowFeedStale
        expr: max by (series) (winnow_alert_firing{code="feed_silent"}) > 0
        labels: { severity: warning }
        annotations: { summary: "A feed of {{ $labels.series }} is silent for longer than it usually is." }
      - alert: WinnowFallback
        expr: sum by (series, product) (increase(winnow_fallbacks_total[1h])) > 0
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.series }} fell back to the naive forecast." }
      - alert: WinnowSeriesAlert
        expr: max by (series, code) (winnow_alert_firing{code!~"fallback|feed_silent"}) > 0
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.series }}: {{ $labels.code }}." }
      - alert: WinnowWorseThanNaive
        expr: >
          max by (series) (winnow_forecast_cost / winnow_naive_cost) > 1.1
          and max by (series) (winnow_scored_forecasts) >= 20
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.series }} costs more than the naive forecast would." }
      - alert: WinnowBandsTooNarrow
        expr: >
          max by (series) (winnow_band_promised_ratio - winnow_band_coverage_ratio) > 0.15
          and max by (series) (winnow_scored_forecasts) >= 20
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "The band of {{ $labels.series }} holds less often than it says." }
      - alert: WinnowMuchPruned
        expr: >
          max by (series)
          (winnow_pruned_samples / (winnow_pruned_samples + winnow_retained_samples)) > 0.25
        for: 1h
        labels: { severity: warning }
        annotations: { summary: "Over a quarter of the days of {{ $labels.series }} are pruned." }
