groups:
  - name: tickwright
    rules:
      - alert: TickwrightDown
        expr: up{job="tickwright"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} doesn't answer."
          action: Read the end of its log, then start it again. It resumes its save, and players reconnect.

      - alert: TickwrightStalled
        # A game that holds because it can't save counts as paused, and has its own alert.
        expr: tickwright_healthy == 0 or (rate(tickwright_ticks_total[1m]) == 0 and tickwright_paused == 0)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answers, but its game doesn't run."
          action: Its log says whether it is still starting or what went wrong. A restart resumes the save.

      - alert: TickwrightBelowTargetSpeed
        # Against the lowest target of the window, so that a change of speed or a pause (target 0) can't fire this.
        expr: rate(tickwright_ticks_total[1m]) / (min_over_time(tickwright_target_ticks_per_second[1m]) > 0) < 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs at {{ $value | humanizePercentage }} of its speed."
          action: >-
            If the paced rate is below the target, a player is slow: see "Who lags" on the dashboard. Otherwise the
            server is: see "Where the tick goes", then lower the speed or give it a faster core.

      - alert: TickwrightPlayerLags
        # A silent player is disconnected long before this, and a spectator's lag is nobody else's.
        expr: tickwright_client_trouble{role="player",trouble=~"machine|link"} == 1
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "A player on {{ $labels.instance }} has lagged for ten minutes, because of their {{ $labels.trouble }}."
          action: >-
            `tickwright admin URL status` names the player and the cause. A lower speed helps a slow machine; a
            slow link delays only that player.

      - alert: TickwrightDesyncs
        expr: increase(tickwright_desyncs_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A replica of {{ $labels.instance }} diverged in the last ten minutes.
          action: >-
            It is repaired from a snapshot. The log names the tick and the field; if it happens again, run
            `tickwright check` with the same mods.

      - alert: TickwrightSavesFailing
        expr: tickwright_save_failing == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} can't write its save, so the game is on hold."
          action: Free space on its volume, or mend what its log names. It goes on by itself; don't restart it first.

      - alert: TickwrightSaveStale
        # A paused game has nothing new to save. The limit follows the server's own autosave setting.
        expr: >-
          time() - tickwright_save_last_snapshot_timestamp_seconds > 3 * tickwright_save_interval_seconds + 120
          and tickwright_paused == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has written no snapshot for {{ $value | humanizeDuration }}."
          action: Run `tickwright admin URL save`, then check the log and the disk. Until then a restart is slow.
