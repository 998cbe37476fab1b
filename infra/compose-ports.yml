# Publishes the ports of Kafka, the registry and Redis on loopback; the *_PORT variables move them.
# They ask for no password, so every user of this machine can then read and write the log.
#   docker compose -f docker-compose.yml -f infra/compose-ports.yml up -d --wait
services:
  kafka:
    ports: ["127.0.0.1:${KAFKA_PORT:-9092}:9092"]
  registry:
    ports: ["127.0.0.1:${REGISTRY_PORT:-8081}:8080"]
  redis:
    ports: ["127.0.0.1:${REDIS_PORT:-6379}:6379"]
