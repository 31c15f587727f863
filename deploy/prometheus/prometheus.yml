global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts find the games by this name. Add a target for each further game.
  - job_name: tickwright
    static_configs:
      - targets: ["server:9765"]
