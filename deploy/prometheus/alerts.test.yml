# promtool test rules deploy/prometheus/alerts.test.yml
# Each case lists every alert that fires, so a game that is missing from its list has been shown to stay quiet.
rule_files: [alerts.yml]
evaluation_interval: 15s

tests:
  - name: down, but not for a restart or for another job
    interval: 15s
    input_series:
      - {series: 'up{job="tickwright",instance="gone"}', values: 1x4 0x20}
      - {series: 'up{job="tickwright",instance="restarted"}', values: 1x9 0 0 0 1x10}
      - {series: 'up{job="other",instance="other"}', values: 0x24}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="TickwrightDown",instance="gone"}', value: 1}

  - name: stalled, but not when paused or holding for the save
    interval: 15s
    input_series:
      - {series: 'tickwright_healthy{instance="unhealthy"}', values: 0x30}
      - {series: 'tickwright_ticks_total{instance="stuck"}', values: 900x30}
      - {series: 'tickwright_paused{instance="stuck"}', values: 0x30}
      - {series: 'tickwright_ticks_total{instance="paused"}', values: 900x30}
      - {series: 'tickwright_paused{instance="paused"}', values: 1x30}
      - {series: 'tickwright_healthy{instance="paused"}', values: 1x30}
      - {series: 'tickwright_ticks_total{instance="running"}', values: 0+900x30}
      - {series: 'tickwright_paused{instance="running"}', values: 0x30}
      - {series: 'tickwright_ticks_total{instance="full"}', values: 900x30}
      - {series: 'tickwright_paused{instance="full"}', values: 1x30}
      - {series: 'tickwright_save_failing{instance="full"}', values: 1x30}
      - {series: 'tickwright_save_failing{instance="running"}', values: 0x19 1 0x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="TickwrightStalled",instance="unhealthy"}', value: 1}
          - {labels: '{alertname="TickwrightStalled",instance="stuck"}', value: 1}
          - {labels: '{alertname="TickwrightSavesFailing",instance="full"}', value: 1}

  - name: below its speed, but not when players keep pausing or changing it
    interval: 15s
    input_series:
      - {series: 'tickwright_ticks_total{instance="slow"}', values: 0+630x40}
      - {series: 'tickwright_target_ticks_per_second{instance="slow"}', values: 60x40}
      - {series: 'tickwright_ticks_total{instance="fine"}', values: 0+890x40}
      - {series: 'tickwright_target_ticks_per_second{instance="fine"}', values: 60x40}
      - {series: 'tickwright_ticks_total{instance="pausing"}', values: 0+450x40}
      - series: 'tickwright_target_ticks_per_second{instance="pausing"}'
        values: 60 60 0 60 60 0 60 60 0 60 60 0 60 60 0 60 60 0 60 60 0 60 60 0 60 60 0 60 60
      - {series: 'tickwright_ticks_total{instance="changing"}', values: 0+1800x40}
      - series: 'tickwright_target_ticks_per_second{instance="changing"}'
        values: 180 60 180 60 180 60 180 60 180 60 180 60 180 60 180 60 180 60 180 60 180 60 180 60 180 60 180 60 180
    promql_expr_test:
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="TickwrightBelowTargetSpeed",instance="slow"}', value: 1}
    alert_rule_test:
      - alertname: TickwrightBelowTargetSpeed
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations:
              summary: slow runs at 70% of its speed.
              action: >-
                If the paced rate is below the target, a player is slow: see "Who lags" on the dashboard. Otherwise the
                server is: see "Where the tick goes", then lower the speed or give it a faster core.

  - name: a desync fires at once and clears, and a restart is none
    interval: 15s
    input_series:
      - {series: 'tickwright_desyncs_total{instance="diverged"}', values: 0x4 1x60}
      - {series: 'tickwright_desyncs_total{instance="restarted"}', values: 3x4 0x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="TickwrightDesyncs",instance="diverged"}', value: 1}
      - expr: *firing
        eval_time: 13m
        exp_samples: []

  - name: a stale save, but not when paused or when autosaves are set far apart
    interval: 1m
    input_series:
      - {series: 'tickwright_save_last_snapshot_timestamp_seconds{instance="stale"}', values: 0x20}
      - {series: 'tickwright_save_interval_seconds{instance="stale"}', values: 60x20}
      - {series: 'tickwright_paused{instance="stale"}', values: 0x20}
      - {series: 'tickwright_save_last_snapshot_timestamp_seconds{instance="fresh"}', values: 0+60x20}
      - {series: 'tickwright_save_interval_seconds{instance="fresh"}', values: 60x20}
      - {series: 'tickwright_paused{instance="fresh"}', values: 0x20}
      - {series: 'tickwright_save_last_snapshot_timestamp_seconds{instance="paused"}', values: 0x20}
      - {series: 'tickwright_save_interval_seconds{instance="paused"}', values: 60x20}
      - {series: 'tickwright_paused{instance="paused"}', values: 1x20}
      - {series: 'tickwright_save_last_snapshot_timestamp_seconds{instance="hourly"}', values: 0x20}
      - {series: 'tickwright_save_interval_seconds{instance="hourly"}', values: 3600x20}
      - {series: 'tickwright_paused{instance="hourly"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="TickwrightSaveStale",instance="stale"}', value: 1}

  - name: a player who lags for long, but not briefly, and not a spectator
    interval: 15s
    input_series:
      - {series: 'tickwright_client_trouble{instance="long",role="player",trouble="machine"}', values: 1x50}
      - {series: 'tickwright_client_trouble{instance="brief",role="player",trouble="link"}', values: 1x20 stale _x5 1x23}
      - {series: 'tickwright_client_trouble{instance="well",role="player",trouble="none"}', values: 0x50}
      - {series: 'tickwright_client_trouble{instance="watching",role="spectator",trouble="link"}', values: 1x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="TickwrightPlayerLags",instance="long"}', value: 1}
