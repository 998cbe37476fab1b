# One broker, for a trial or a small team. Every port is on loopback; the *_PORT variables move them.
name: afterloop

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 10s
  retries: 30

services:
  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    ports: ["127.0.0.1:${KAFKA_PORT:-9092}:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:${KAFKA_PORT:-9092}
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      <<: *healthcheck
      test: /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server kafka:19092 >/dev/null

  # The log cannot be decoded without the registry's ids, so its database is a file on a volume.
  registry:
    image: apicurio/apicurio-registry-mem:2.3.1.Final
    restart: unless-stopped
    # Docker creates a new volume for root alone.
    user: root
    ports: ["127.0.0.1:${REGISTRY_PORT:-8081}:8080"]
    volumes: ["registry:/data"]
    environment:
      QUARKUS_DATASOURCE_JDBC_URL: jdbc:h2:file:/data/registry;WRITE_DELAY=0;FILE_LOCK=FS
    healthcheck:
      <<: *healthcheck
      test: curl -fs http://localhost:8080/health/ready

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    ports: ["127.0.0.1:${REDIS_PORT:-6379}:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      <<: *healthcheck
      test: redis-cli ping | grep -q PONG

  afterloop:
    build: { context: ., dockerfile: infra/Dockerfile }
    restart: unless-stopped
    init: true
    ports: ["127.0.0.1:${AFTERLOOP_PORT:-4680}:4680"]
    # It holds the key that signs accepted advice.
    volumes: ["afterloop:/home/node"]
    environment:
      AFTERLOOP_KAFKA_BROKERS: kafka:19092
      AFTERLOOP_REGISTRY_URL: http://registry:8080/apis/ccompat/v6
      AFTERLOOP_REDIS_URL: redis://redis:6379
      AFTERLOOP_HOST: 0.0.0.0
      # Set your own before you publish the port beyond loopback.
      AFTERLOOP_TOKEN: ${AFTERLOOP_TOKEN:-afterloop-local}
    depends_on:
      kafka: { condition: service_healthy }
      registry: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      <<: *healthcheck
      test: node -e "fetch('http://127.0.0.1:4680/readyz').then((r) => process.exit(Number(!r.ok)))"

volumes:
  afterloop:
  kafka:
  registry:
  redis:
