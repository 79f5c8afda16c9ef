package io.tailrace.es.internal.settings;

import io.tailrace.core.kafka.PoolConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.elasticsearch.ElasticsearchParseException;
import org.elasticsearch.common.settings.Setting;
import org.elasticsearch.common.settings.Setting.Property;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.common.unit.MemorySizeValue;

/**
 * The {@code indices.cdc.*} settings.
 *
 * <p>They are validated without Kafka's {@code ProducerConfig}, which breaks for good if it is first used on a thread
 * whose context class loader is not the plugin's.
 */
public record NodeOptions(PoolConfig pool, long captureBufferBytes) {
    private static final String PREFIX = "indices.cdc.";
    private static final Property[] LIVE = {Property.NodeScope, Property.Dynamic};
    private static final Pattern BROKER = Pattern.compile("(?:\\w+://)?(?:\\[[\\w:.%]+]|[\\w.-]+):(\\d{1,5})");

    /** Records that Kafka does not take are given up and replayed, so that they do not hold a lane's memory. */
    private static final String DELIVERY_TIMEOUT_MILLIS = "120000";

    private static final Setting<List<String>> BROKERS =
            Setting.listSetting(PREFIX + "bootstrap.servers", List.of(), NodeOptions::broker, LIVE);
    private static final Setting<Integer> LANES = new Setting<>(
            PREFIX + "producer.nums",
            settings -> Integer.toString(Runtime.getRuntime().availableProcessors()),
            text -> Setting.parseInt(text, 1, PREFIX + "producer.nums"),
            LIVE);
    private static final Setting<Long> CAPTURE_BUFFER = size("capture.buffer.size", "5%", 0, Long.MAX_VALUE);

    /** Each is the producer setting of the same name. The pool overrides those that could weaken delivery. */
    private static final List<Setting<?>> PRODUCER = List.of(
            choice("acks", "all", "-1", "1", "0"),
            choice("compression.type", "none", "gzip", "snappy", "lz4", "zstd"),
            size("batch.size", "16384", 0, Integer.MAX_VALUE),
            size("buffer.memory", "33554432", 1024, Long.MAX_VALUE),
            size("max.request.size", "1048576", 1, Integer.MAX_VALUE),
            size("send.buffer.bytes", "131072", -1, Integer.MAX_VALUE),
            size("receive.buffer.bytes", "32768", -1, Integer.MAX_VALUE),
            Setting.intSetting(PREFIX + "max.in.flight.requests.per.connection", 5, 1, LIVE),
            Setting.intSetting(PREFIX + "request.timeout.ms", 30_000, 1, LIVE),
            Setting.intSetting(PREFIX + "retry.backoff.ms", 100, 0, LIVE),
            Setting.intSetting(PREFIX + "linger.ms", 0, 0, LIVE),
            Setting.intSetting(PREFIX + "retries", 0, 0, LIVE),
            Setting.longSetting(PREFIX + "max.block.ms", 0, 0, LIVE));

    public static final List<Setting<?>> SETTINGS = Stream.concat(
                    Stream.of(BROKERS, LANES, CAPTURE_BUFFER), PRODUCER.stream())
            .toList();

    public static NodeOptions of(Settings settings) {
        Map<String, String> producer = new HashMap<>();
        for (Setting<?> setting : PRODUCER) {
            producer.put(
                    setting.getKey().substring(PREFIX.length()),
                    setting.get(settings).toString());
        }
        producer.put(
                "bootstrap.servers",
                String.join(
                        ",",
                        BROKERS.get(settings).stream()
                                .filter(broker -> !broker.isEmpty())
                                .toList()));
        producer.put("delivery.timeout.ms", DELIVERY_TIMEOUT_MILLIS);
        return new NodeOptions(new PoolConfig(LANES.get(settings), producer, PREFIX), CAPTURE_BUFFER.get(settings));
    }

    /** Refuses the node setting that turns off reading a shard's history. */
    public static void requireHistory(Settings settings) {
        String name = "indices.recovery.recovery_source.enabled";
        if (!settings.getAsBoolean(name, true)) {
            throw new IllegalArgumentException("plugin [elasticsearch-cdc] replays changes from a shard's history,"
                    + " which [" + name + ": false] turns off; remove that setting or the plugin");
        }
    }

    private static String broker(String text) {
        String broker = text.strip();
        Matcher matcher = BROKER.matcher(broker);
        if (broker.isEmpty() || (matcher.matches() && Integer.parseInt(matcher.group(1)) <= 65_535)) {
            return broker;
        }
        throw Refusal.of(PREFIX + "bootstrap.servers", text, "a list of host:port");
    }

    private static Setting<String> choice(String name, String... defaultAndOthers) {
        List<String> choices = List.of(defaultAndOthers);
        Function<String, String> parser = text -> {
            String choice = text.strip().toLowerCase(Locale.ROOT);
            if (!choices.contains(choice)) {
                throw Refusal.of(PREFIX + name, text, "one of " + choices);
            }
            return choice;
        };
        return new Setting<>(PREFIX + name, choices.get(0), parser, LIVE);
    }

    /** A number of bytes as Kafka writes it, or with a unit or as a share of the heap as Elasticsearch does. */
    private static Setting<Long> size(String name, String fallback, long min, long max) {
        String expected = "a size such as [65536] or [64kb], from " + min + " to " + max + " bytes";
        Function<String, Long> parser = text -> {
            long bytes;
            try {
                bytes = text.strip().matches("-?\\d+")
                        ? Long.parseLong(text.strip())
                        : MemorySizeValue.parseBytesSizeValueOrHeapRatio(text.strip(), name)
                                .getBytes();
            } catch (ElasticsearchParseException | IllegalArgumentException e) {
                throw Refusal.of(PREFIX + name, text, expected);
            }
            if (bytes < min || bytes > max) {
                throw Refusal.of(PREFIX + name, text, expected);
            }
            return bytes;
        };
        return new Setting<>(PREFIX + name, fallback, parser, LIVE);
    }
}
