apiVersion: 1
providers:
  - name: winnow
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
