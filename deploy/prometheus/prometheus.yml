global:
  scrape_interval: 15s

scrape_configs:
  - job_name: winnow
    static_configs:
      - targets: ["worker:9464"]
