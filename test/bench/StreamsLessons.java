import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.avro.Schema;
import org.apache.avro.generic.*;
import org.apache.avro.io.*;
import org.apache.kafka.common.serialization.*;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.processor.api.*;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.*;

/**
 * The peer: the lessons fold with the same deduplication, under exactly_once_v2. It has every fair
 * advantage: stores in memory, a thread per core, windows written once per commit, no decoding of other
 * types, a warm-up pass, and a clock that runs only from the first record to the last.
 *
 * Arguments: brokers, registry URL, topic, record count, state folder. Prints its time and windows as JSON.
 */
public class StreamsLessons {
  record Signal(long time, String event, int position, String id) {}

  static final Comparator<Signal> NEWEST_FIRST =
      Comparator.comparingLong(Signal::time).thenComparing(Signal::event).thenComparingInt(Signal::position).reversed();
  static final int WINDOW = 30;
  static final ObjectMapper JSON = new ObjectMapper();
  static final Map<Integer, Schema> SCHEMAS = new ConcurrentHashMap<>();
  static final Map<String, List<Signal>> RESULT = new ConcurrentHashMap<>();
  static final AtomicLong BEGAN = new AtomicLong();
  static String registry;
  static CountDownLatch remaining;

  static Schema fetchSchema(int id) {
    try {
      return new Schema.Parser().parse(JSON.readTree(URI.create(registry + "/schemas/ids/" + id).toURL()).get("schema").asText());
    } catch (Exception error) {
      throw new IllegalStateException(error);
    }
  }

  static class WindowSerde implements Serializer<List<Signal>>, Deserializer<List<Signal>> {
    public byte[] serialize(String topic, List<Signal> signals) {
      ByteBuffer out = ByteBuffer.allocate(128 * WINDOW);
      for (Signal signal : signals) {
        byte[] event = signal.event.getBytes(), id = signal.id.getBytes();
        out.putLong(signal.time).put((byte) event.length).put(event).put((byte) signal.position).put((byte) id.length).put(id);
      }
      return Arrays.copyOf(out.array(), out.position());
    }

    public List<Signal> deserialize(String topic, byte[] bytes) {
      List<Signal> signals = new ArrayList<>();
      for (ByteBuffer in = ByteBuffer.wrap(bytes); in.hasRemaining(); ) signals.add(new Signal(in.getLong(), text(in), in.get(), text(in)));
      return signals;
    }

    static String text(ByteBuffer in) {
      byte[] bytes = new byte[in.get()];
      in.get(bytes);
      return new String(bytes);
    }

    public void configure(Map<String, ?> configs, boolean isKey) {}

    public void close() {}
  }

  static class Fold implements Processor<String, byte[], Void, Void> {
    final Map<Schema, GenericDatumReader<GenericRecord>> readers = new IdentityHashMap<>();
    KeyValueStore<String, String> seen;
    KeyValueStore<String, List<Signal>> windows;
    BinaryDecoder decoder;

    public void init(ProcessorContext<Void, Void> context) {
      seen = context.getStateStore("seen");
      windows = context.getStateStore("windows");
    }

    public void process(Record<String, byte[]> record) {
      if (BEGAN.get() == 0) BEGAN.compareAndSet(0, System.nanoTime());
      Schema schema = SCHEMAS.computeIfAbsent(ByteBuffer.wrap(record.value()).getInt(1), StreamsLessons::fetchSchema);
      boolean isReview = schema.getName().equals("ReviewSignal");
      if (isReview || schema.getName().equals("GuardrailSkipped")) fold(record.key(), decode(schema, record.value()), isReview);
      remaining.countDown();
    }

    GenericRecord decode(Schema schema, byte[] value) {
      try {
        decoder = DecoderFactory.get().binaryDecoder(value, 5, value.length - 5, decoder);
        return readers.computeIfAbsent(schema, GenericDatumReader::new).read(null, decoder);
      } catch (java.io.IOException error) {
        throw new IllegalStateException(error);
      }
    }

    void fold(String project, GenericRecord event, boolean isReview) {
      String id = event.get("id").toString();
      if (seen.putIfAbsent(project + "}" + id, "") != null) return;
      if (!isReview && !event.get("reason").toString().equals("guardrail_rejected")) return;
      List<Signal> signals = Objects.requireNonNullElseGet(windows.get(project), ArrayList::new);
      int position = 0;
      for (Object name : new LinkedHashSet<>((List<?>) event.get(isReview ? "axes" : "rules"))) {
        signals.add(new Signal((Long) event.get("time"), id, position++, (isReview ? "axis:" : "rule:") + name));
      }
      signals.sort(NEWEST_FIRST);
      if (signals.size() > WINDOW) signals.subList(WINDOW, signals.size()).clear();
      windows.put(project, signals);
      RESULT.put(project, signals);
    }
  }

  static double pass(String[] args) throws Exception {
    remaining = new CountDownLatch(Integer.parseInt(args[3]));
    BEGAN.set(0);
    RESULT.clear();
    Topology topology = new Topology()
        .addSource("events", new StringDeserializer(), new ByteArrayDeserializer(), args[2])
        .addProcessor("fold", Fold::new, "events")
        .addStateStore(Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore("seen"), Serdes.String(), Serdes.String()), "fold")
        .addStateStore(Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore("windows"), Serdes.String(),
            Serdes.serdeFrom(new WindowSerde(), new WindowSerde())).withCachingEnabled(), "fold");
    Properties settings = new Properties();
    settings.putAll(Map.of(
        "application.id", "peer-" + UUID.randomUUID(),
        "bootstrap.servers", args[0],
        "state.dir", Path.of(args[4], "streams").toString(),
        "processing.guarantee", "exactly_once_v2",
        "commit.interval.ms", 1000,
        "num.stream.threads", Runtime.getRuntime().availableProcessors(),
        "max.poll.records", 10000,
        "producer.batch.size", 262144,
        "producer.linger.ms", 20));
    try (KafkaStreams streams = new KafkaStreams(topology, settings)) {
      streams.start();
      if (!remaining.await(10, TimeUnit.MINUTES)) throw new TimeoutException();
      double seconds = (System.nanoTime() - BEGAN.get()) / 1e9;
      streams.close(Duration.ofMinutes(1));
      return seconds;
    }
  }

  public static void main(String[] args) throws Exception {
    registry = args[1];
    pass(args);
    System.out.println(JSON.writeValueAsString(Map.of("seconds", pass(args), "windows", RESULT)));
  }
}
