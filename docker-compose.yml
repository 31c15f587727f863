# `docker compose up` hosts a game on port 8765, with its dashboard at http://localhost:3000. See docs/hosting.md.
# `GAME_DOMAIN=game.example.org docker compose --profile https up` hosts it at https://game.example.org instead.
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
      # Caddy's address is somewhere in Docker's private networks. Trusting them all is safe only because the game port
      # is then published on loopback alone.
      TICKWRIGHT_TRUSTED_PROXIES: ${TICKWRIGHT_TRUSTED_PROXIES:-${GAME_DOMAIN:+10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7}}
    ports:
      - "${GAME_DOMAIN:+127.0.0.1:}${GAME_PORT:-8765}:8765"
      - "127.0.0.1:${MONITOR_PORT:-9765}:9765"
    volumes:
      - game:/data
    # A stop ends with a snapshot, which a slow disk may need time for.
    stop_grace_period: 1m

  caddy:
    <<: *service
    profiles: [https]
    image: docker.io/library/caddy:2.11.4
    depends_on: [server]
    # The image's program has this capability set, and doesn't start without it.
    cap_add: [NET_BIND_SERVICE]
    environment:
      GAME_DOMAIN: ${GAME_DOMAIN:-localhost}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./deploy/caddy:/etc/caddy:ro,z
      - certificates:/data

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
    # If the server has a certificate of its own, BOTS_URL must be wss:// with a name that is in it.
    command: [bot, "${BOTS_URL:-ws://server:8765}", --count, "${BOTS:-3}"]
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
      # What it would otherwise send to, or fetch from, other sites.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      # Its routine lines would bury the server's, which say how to join.
      GF_LOG_LEVEL: warn
    ports:
      - "127.0.0.1:${GRAFANA_PORT:-3000}:3000"
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro,z
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro,z
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro,z

volumes:
  certificates:
  game:
  metrics:
