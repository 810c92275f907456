# One host: Kafka, PostgreSQL, a worker, its pages, Prometheus and Grafana.
# Every port is on loopback only.
#   POSTGRES_PASSWORD=... GRAFANA_PASSWORD=... WINNOW_SERVE_TOKEN=... docker compose up
# SETTINGS names the folder that holds your winnow.toml.
name: winnow

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server kafka:19092
      interval: 10s
      retries: 12

  postgres:
    image: postgres:17
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    environment:
      POSTGRES_USER: winnow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username winnow
      interval: 5s
      retries: 12

  worker:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    ports: ["127.0.0.1:9464:9464"]
    environment:
      WINNOW_KAFKA__BOOTSTRAP: kafka:19092
      WINNOW_STORE__URL: postgresql://winnow@postgres/winnow
      WINNOW_METRICS__LISTEN: 0.0.0.0:9464
      PGPASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["${SETTINGS:-./examples/live}:/etc/winnow:ro"]
    depends_on:
      kafka: { condition: service_healthy }
      postgres: { condition: service_healthy }

  serve:
    build: .
    # Inside its container it listens off loopback, which is why it needs the token.
    command: ["serve", "/etc/winnow/winnow.toml", "--listen", "0.0.0.0:8080"]
    restart: unless-stopped
    init: true
    ports: ["127.0.0.1:8080:8080"]
    environment:
      WINNOW_STORE__URL: postgresql://winnow@postgres/winnow
      WINNOW_SERVE_TOKEN: ${WINNOW_SERVE_TOKEN:?choose a password of 16 characters or more for the pages}
      PGPASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["${SETTINGS:-./examples/live}:/etc/winnow:ro"]
    depends_on:
      postgres: { condition: service_healthy }
      worker: { condition: service_started }
    healthcheck:
      test: python -c "from urllib.request import urlopen; urlopen('http://127.0.0.1:8080/healthz')"
      interval: 10s
      start_period: 30s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for the Grafana admin}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/winnow.json
    volumes:
      - ./deploy/grafana:/etc/grafana/provisioning:ro
      - grafana:/var/lib/grafana

volumes:
  grafana:
  kafka:
  postgres:
  prometheus:
