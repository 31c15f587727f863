# How many games to run. Lowering it keeps the volumes, so the games come back when it is raised again.
games: 1

image:
  # Build the Dockerfile, push it to a registry that the cluster can reach, and name it here.
  repository: tickwright
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Server settings for every game, such as {colonists: 200, pause_when_empty: true}.
# Without a seed, each game's number is its seed.
settings:
  log_format: json

secrets:
  # One password for every game. If empty, each game makes its own and keeps it on its volume.
  password: ""
  # Generated if empty, and kept across upgrades.
  adminToken: ""
  # A Secret of yours to use instead, with the keys admin-token and, optionally, password.
  existingSecret: ""

# One Service for each game, for its game port only.
service:
  # LoadBalancer or NodePort lets players in from outside the cluster.
  type: ClusterIP
  port: 8765
  annotations: {}
  # Local keeps players' own addresses, but only the game's node answers. Cluster answers on every node, but players
  # then share the nodes' addresses and their limits. If empty, a Service keeps what it has, and a new one gets Local
  # as a LoadBalancer and Cluster as a NodePort.
  externalTrafficPolicy: ""

# With a host, each game gets a link there, such as https://games.example.org/tickwright-0/.
ingress:
  host: ""
  # The cluster's default if empty.
  className: ""
  # The Secret with the host's certificate. Without one, the links are plain HTTP.
  tlsSecret: ""
  annotations: {}
  # Where the Ingress controller connects from. Narrow it if you share the cluster.
  trustedProxies: [10.0.0.0/8, 100.64.0.0/10, 172.16.0.0/12, 192.168.0.0/16, "fc00::/7"]

persistence:
  size: 2Gi
  # The cluster's default if empty. The save needs a block volume: SQLite's locks don't hold on NFS.
  storageClass: ""

# No CPU limit: throttling shows as stutter, and a game uses little more than one core anyway.
resources:
  requests: {cpu: 500m, memory: 384Mi}
  limits: {memory: 1Gi}

# Needs the Prometheus Operator.
podMonitor:
  enabled: false
  interval: 15s
  labels: {}

nodeSelector: {}
tolerations: []
affinity: {}
