# A cluster on one machine, with a token and TLS. docs/deploy.md is the manual.
name: weir

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-weir: &weir
  <<: *confined
  image: weir:local
  pull_policy: never

x-server: &server
  <<: *weir
  restart: unless-stopped
  depends_on:
    etcd: {condition: service_healthy}
  # Set in the environment, these serve `docker compose exec router weir sql` too.
  environment:
    WEIR_TOKEN_FILE: /etc/weir/token
    WEIR_READ_TOKEN_FILE: /etc/weir/read-token
    WEIR_TLS_CA: /etc/weir/ca.crt
    WEIR_TLS_CERT: /etc/weir/tls.crt
    WEIR_TLS_KEY: /etc/weir/tls.key
    WEIR_TLS_SERVER_NAME: weir
    WEIR_ETCD: https://etcd:2379
    WEIR_ETCD_WAIT: 1m
    WEIR_ETCD_CA: /etc/weir/ca.crt
    WEIR_ETCD_CERT: /etc/weir/tls.crt
    WEIR_ETCD_KEY: /etc/weir/tls.key
  healthcheck: &healthcheck
    test: [CMD, weir, health]
    interval: 10s
    timeout: 10s
    start_period: 1m
    start_interval: 1s

# The monitoring services see only these two of the secrets.
x-read-token: &read-token
  {type: volume, source: secrets, target: /etc/weir/read-token, read_only: true, volume: {subpath: read-token, nocopy: true}}
x-ca: &ca
  {type: volume, source: secrets, target: /etc/weir/ca.crt, read_only: true, volume: {subpath: ca.crt, nocopy: true}}

services:
  # Makes the tokens and certificates, unless the volume has them.
  secrets:
    <<: *weir
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [secrets, /etc/weir, --host, "etcd,router"]
    network_mode: none
    volumes: [secrets:/etc/weir]

  etcd:
    <<: *confined
    image: gcr.io/etcd-development/etcd:v3.7.5
    restart: unless-stopped
    depends_on:
      secrets: {condition: service_completed_successfully}
    command:
      - etcd
      - --data-dir=/var/lib/etcd/data
      - --listen-client-urls=https://0.0.0.0:2379
      # With HTTP on another port, gRPC has its own server, which is faster.
      - --listen-client-http-urls=https://127.0.0.1:2378
      - --advertise-client-urls=https://etcd:2379
      - --listen-peer-urls=http://127.0.0.1:2380
      - --cert-file=/etc/weir/tls.crt
      - --key-file=/etc/weir/tls.key
      - --trusted-ca-file=/etc/weir/ca.crt
      - --client-cert-auth
      - --log-level=warn
    environment:
      ETCDCTL_ENDPOINTS: https://127.0.0.1:2379
      ETCDCTL_CACERT: /etc/weir/ca.crt
      ETCDCTL_CERT: /etc/weir/tls.crt
      ETCDCTL_KEY: /etc/weir/tls.key
    # The group that may read the secrets.
    group_add: &secret-readers ["65532"]
    volumes: [etcd:/var/lib/etcd, secrets:/etc/weir:ro]
    healthcheck:
      <<: *healthcheck
      test: [CMD, etcdctl, endpoint, health]

  # Each is named after its container, and has a data directory of its own.
  node:
    <<: *server
    command: [node, --store=/store]
    volumes: [store:/store, secrets:/etc/weir:ro, /var/lib/weir, /tmp]
    # A node drains for up to five minutes.
    stop_grace_period: 5m30s
    deploy:
      replicas: ${NODES:-3}
      resources:
        limits: {memory: "${NODE_MEMORY:-2g}"}

  router:
    <<: *server
    command: [router]
    ports: [127.0.0.1:7070:7070, 127.0.0.1:7071:7071, 127.0.0.1:7072:7072]
    volumes: [secrets:/etc/weir:ro, /tmp]
    stop_grace_period: 30s
    deploy:
      resources:
        limits: {memory: 1g}

  # It is kafka:19092 to Weir and 127.0.0.1:9092 to the host, and asks no one for a password.
  kafka:
    profiles: [kafka]
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_NUM_PARTITIONS: 6
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: [127.0.0.1:9092:9092]
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      <<: *healthcheck
      test: [CMD, nc, -z, 127.0.0.1, "19092"]

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.16.0
    restart: unless-stopped
    depends_on:
      secrets: {condition: service_completed_successfully}
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=:9090
    ports: [127.0.0.1:9090:9090]
    group_add: *secret-readers
    volumes:
      - prometheus:/prometheus
      - ./monitoring/prometheus.yaml:/etc/prometheus/prometheus.yaml:ro
      - ./helm/weir/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - *read-token
      - *ca
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:13.3.1
    restart: unless-stopped
    depends_on:
      prometheus: {condition: service_healthy}
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /etc/weir/read-token
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/weir.json
    ports: [127.0.0.1:3000:3000]
    group_add: *secret-readers
    volumes:
      - grafana:/var/lib/grafana
      - ./monitoring/grafana-datasources.yaml:/etc/grafana/provisioning/datasources/weir.yaml:ro
      - ./monitoring/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/weir.yaml:ro
      - ./helm/weir/files/dashboard.json:/etc/grafana/dashboards/weir.json:ro
      - *read-token
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]

volumes:
  secrets:
  etcd:
  store:
  kafka:
  prometheus:
  grafana:
