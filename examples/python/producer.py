"""Publishes one guardrail rejection straight to Kafka.

Usage: producer.py <run> [librdkafka.setting=value ...]
"""

import os
import sys
import time
from pathlib import Path

from confluent_kafka import KafkaError, Producer
from confluent_kafka.schema_registry import SchemaRegistryClient, topic_record_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

SCHEMA = Path(__file__).parents[2] / "schemas" / "guardrail.skipped" / "v1.avsc"


def publish(run: str, settings: dict[str, str]) -> None:
    project = os.environ["AFTERLOOP_PROJECT"]
    topic = os.environ.get("AFTERLOOP_NAMESPACE", "afterloop") + ".pipeline"
    serialize = AvroSerializer(
        SchemaRegistryClient({"url": os.environ["AFTERLOOP_REGISTRY_URL"]}),
        SCHEMA.read_text(encoding="utf-8"),
        conf={"subject.name.strategy": topic_record_subject_name_strategy},
    )
    producer = Producer(
        {
            "bootstrap.servers": os.environ["AFTERLOOP_KAFKA_BROKERS"],
            # librdkafka's default hash would send the project to another partition than other clients do.
            "partitioner": "murmur2_random",
            "message.timeout.ms": 30_000,
            **settings,
        }
    )
    event = {
        "project": project,
        "id": f"{run}-rejected",
        "time": int(time.time() * 1000),
        "run": run,
        "stage": "generation",
        "reason": "guardrail_rejected",
        "rules": ["protected_path"],
    }
    outcomes: list[KafkaError | None] = []
    value = serialize(event, SerializationContext(topic, MessageField.VALUE))
    producer.produce(topic, key=project, value=value, on_delivery=lambda error, _: outcomes.append(error))
    producer.flush()
    if outcomes != [None]:
        sys.exit(f"not published: {outcomes}")


if __name__ == "__main__":
    publish(sys.argv[1], dict(pair.split("=", 1) for pair in sys.argv[2:]))
