# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy service, seen through two workers, raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="winnow", instance="a"}', values: 1x40 0 1x40 }
      - { series: 'winnow_ready{instance="a"}', values: 0 1x80 }
      - { series: 'winnow_settings_checksum{instance="a"}', values: 7x80 }
      - { series: 'winnow_settings_checksum{instance="b"}', values: 9x4 7x80 }
      - { series: 'winnow_consumer_lag_records{instance="a", topic="g", partition="0"}', values: 6000x80 }
      - { series: 'winnow_consumer_lag_records{instance="b", topic="g", partition="0"}', values: 6000x80 }
      - { series: 'winnow_facts_total{topic="generation"}', values: 0+50x80 }
      - { series: 'winnow_dead_letters_total{topic="generation"}', values: 3x80 }
      - { series: winnow_expired_records_total, values: 0x80 }
      - { series: winnow_outbox_messages, values: 40x3 0x80 }
      - { series: 'winnow_step_wait_seconds{phase="forecast"}', values: 50x80 }
      - { series: 'winnow_step_wait_seconds{phase="train"}', values: 0+60x80 }
      - { series: 'winnow_forecast_age_seconds{series="s", product="day_ahead"}', values: 89000x80 }
      - { series: 'winnow_forecast_age_seconds{series="m", product="months_ahead"}', values: 2000000x80 }
      - { series: 'winnow_trouble{code="kafka", cause="A restart"}', values: 1 stale }
      - { series: 'winnow_fallbacks_total{series="s", product="day_ahead"}', values: 1x80 }
      - { series: 'winnow_forecast_cost{series="young", unit="EUR"}', values: 200x80 }
      - { series: 'winnow_naive_cost{series="young", unit="EUR"}', values: 100x80 }
      - { series: 'winnow_scored_forecasts{series="young"}', values: 3x80 }
      - { series: 'winnow_band_promised_ratio{series="s"}', values: 0.8x80 }
      - { series: 'winnow_band_coverage_ratio{series="s"}', values: 0.72x80 }
      - { series: 'winnow_scored_forecasts{series="s"}', values: 30x80 }
      - { series: 'winnow_pruned_samples{series="s"}', values: 30x80 }
      - { series: 'winnow_retained_samples{series="s"}', values: 300x80 }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[80m])
        eval_time: 80m
        exp_samples: []

  - name: each fault of the service raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="winnow", instance="a"}', values: 0x20 }
      - { series: 'winnow_ready{instance="b"}', values: 0x20 }
      - { series: 'winnow_trouble{instance="b", code="database", cause="It is full."}', values: 1x20 }
      - { series: 'winnow_settings_checksum{instance="b"}', values: 7x20 }
      - { series: 'winnow_settings_checksum{instance="c"}', values: 9x20 }
      - { series: 'winnow_consumer_lag_records{topic="g", partition="0"}', values: 20000x20 }
      - { series: 'winnow_facts_total{topic="generation"}', values: 500x20 }
      - { series: 'winnow_dead_letters_total{topic="generation"}', values: 0x7 4x20 }
      - { series: winnow_expired_records_total, values: 12x20 }
      - { series: winnow_outbox_messages, values: 0+5x20 }
      - { series: 'winnow_step_wait_seconds{phase="forecast"}', values: 0+60x20 }
      - { series: 'winnow_step_wait_seconds{phase="train"}', values: 7000+60x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="WinnowWorkerDown"}', value: 1 }
          - { labels: '{alertname="WinnowWorkerNotReady"}', value: 1 }
          - { labels: '{alertname="WinnowSettingsDiffer"}', value: 1 }
          - { labels: '{alertname="WinnowIngestStalled"}', value: 1 }
          - { labels: '{alertname="WinnowIngestLagging"}', value: 1 }
          - { labels: '{alertname="WinnowRecordsExpired"}', value: 1 }
          - { labels: '{alertname="WinnowOutboxStuck"}', value: 1 }
          - { labels: '{alertname="WinnowForecastLate"}', value: 1 }
          - { labels: '{alertname="WinnowJobsWaiting"}', value: 1 }
          - { labels: '{alertname="WinnowDeadLetters"}', value: 1 }
          - { labels: '{alertname="WinnowTrouble"}', value: 1 }
    alert_rule_test:
      - alertname: WinnowTrouble
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, code: database, cause: It is full. }
            exp_annotations: { summary: It is full. }

  - name: each fault of a series raises its alert once, however many workers show it
    interval: 1m
    input_series:
      - { series: 'winnow_forecast_age_seconds{instance="a", series="s", product="day_ahead"}', values: 88000+60x70 }
      - { series: 'winnow_forecast_age_seconds{instance="b", series="s", product="day_ahead"}', values: 88000+60x70 }
      - { series: 'winnow_forecast_age_seconds{series="s", product="intraday"}', values: 0+60x70 }
      - { series: 'winnow_alert_firing{series="s", code="feed_silent"}', values: 1x70 }
      - { series: 'winnow_fallbacks_total{series="s", product="day_ahead"}', values: 0x30 1x40 }
      - { series: 'winnow_alert_firing{series="s", code="fallback"}', values: 1x70 }
      - { series: 'winnow_alert_firing{series="s", code="stuck_meter"}', values: 1x70 }
      - { series: 'winnow_forecast_cost{series="s", unit="EUR"}', values: 120x70 }
      - { series: 'winnow_naive_cost{series="s", unit="EUR"}', values: 100x70 }
      - { series: 'winnow_scored_forecasts{series="s"}', values: 30x70 }
      - { series: 'winnow_band_promised_ratio{series="s"}', values: 0.8x70 }
      - { series: 'winnow_band_coverage_ratio{series="s"}', values: 0.6x70 }
      - { series: 'winnow_pruned_samples{series="s"}', values: 100x70 }
      - { series: 'winnow_retained_samples{series="s"}', values: 200x70 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="WinnowForecastMissing"}', value: 2 }
          - { labels: '{alertname="WinnowFeedStale"}', value: 1 }
          - { labels: '{alertname="WinnowFallback"}', value: 1 }
          - { labels: '{alertname="WinnowSeriesAlert"}', value: 1 }
          - { labels: '{alertname="WinnowWorseThanNaive"}', value: 1 }
          - { labels: '{alertname="WinnowBandsTooNarrow"}', value: 1 }
          - { labels: '{alertname="WinnowMuchPruned"}', value: 1 }
