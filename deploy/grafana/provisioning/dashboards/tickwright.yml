apiVersion: 1
providers:
  - name: tickwright
    type: file
    options:
      path: /etc/grafana/dashboards
