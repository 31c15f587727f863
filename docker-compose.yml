# `docker compose up` hosts a game on port 8765, with its dashboard at http://localhost:3000. See docs/hosting.md.
name: tickwright

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-tickwright: &tickwright
  <<: *service
  build: .
  read_only: true
  tmpfs: [/tmp]
  # Any setting, as TICKWRIGHT_NAME=value. Without a password the server makes one and shows it on its first start.
  env_file:
    - {path: .env, required: false}

services:
  server:
    <<: *tickwright
    environment:
      TICKWRIGHT_PASSWORD: ${TICKWRIGHT_PASSWORD:-}
      TICKWRIGHT_ADMIN_TOKEN: ${TICKWRIGHT_ADMIN_TOKEN:-}
      # Fixed inside the container, where Prometheus and the bots expect them. GAME_PORT moves the published one.
      TICKWRIGHT_HOST: 0.0.0.0
      TICKWRIGHT_PORT: "8765"
      TICKWRIGHT_MONITOR_HOST: 0.0.0.0
      TICKWRIGHT_MONITOR_PORT: "9765"
    ports:
      - "${GAME_PORT:-8765}:8765"
      - "127.0.0.1:${MONITOR_PORT:-9765}:9765"
    volumes:
      - game:/data
    # A stop ends with a snapshot, which a slow disk may need time for.
    stop_grace_period: 1m

  bots:
    <<: *tickwright
    profiles: [bots]
    depends_on:
      server: {condition: service_healthy}
    environment:
      TICKWRIGHT_PASSWORD: ${TICKWRIGHT_PASSWORD:-}
    # Unless a password was set, they use the one that the server keeps beside its save.
    entrypoint:
      - sh
      - -c
      - >-
        TICKWRIGHT_PASSWORD="$${TICKWRIGHT_PASSWORD:-$$(cat "$${TICKWRIGHT_SAVE:-tickwright.save}.password" 2>/dev/null)}"
        exec tickwright "$$@"
      - bots
    command: [bot, "ws://server:8765", --count, "${BOTS:-3}"]
    volumes:
      - game:/data:ro
    healthcheck: {disable: true}

  prometheus:
    <<: *service
    image: docker.io/prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.size=2GB
      - --storage.tsdb.retention.time=30d
    ports:
      - "127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro,z
      - metrics:/prometheus

  grafana:
    <<: *service
    image: docker.io/grafana/grafana:12.3.1
    depends_on: [prometheus]
    environment:
      # No account exists, so there is no password to leak. Whoever reaches the port may look, but not change.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/tickwright.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      # Its routine lines would bury the server's, which say how to join.
      GF_LOG_LEVEL: warn
    ports:
      - "127.0.0.1:${GRAFANA_PORT:-3000}:3000"
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro,z
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro,z
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro,z

volumes:
  game:
  metrics:
