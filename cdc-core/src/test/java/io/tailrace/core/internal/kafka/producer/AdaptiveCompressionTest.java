package io.tailrace.core.internal.kafka.producer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.internal.kafka.ManualScheduler;
import io.tailrace.core.internal.kafka.PoolSettings;
import io.tailrace.core.internal.kafka.TestSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import net.jpountz.lz4.LZ4Factory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdaptiveCompressionTest {
    private static final int VALUE_BYTES = 256 << 10;

    private final Random random = new Random(1);
    private final FakeKafka kafka = new FakeKafka(random);
    private final ManualScheduler scheduler = new ManualScheduler();
    private final String noise = HexFormat.of().formatHex(randomBytes(VALUE_BYTES / 2));
    private final String text = "abcdefgh".repeat(VALUE_BYTES / 8);
    private TestSource source;

    @ParameterizedTest
    @CsvSource({"hex, false", "base64, false", "the same hex, true", "words, true", "small rows, true"})
    void aSampleIsJudgedAsLz4WouldFindIt(String kind, boolean compressible) {
        String same = HexFormat.of().formatHex(randomBytes(4096));
        List<String> words = Stream.generate(() -> Long.toString(random.nextInt(Integer.MAX_VALUE), 36))
                .limit(1000)
                .toList();
        Supplier<String> body = switch (kind) {
            case "hex" -> () -> HexFormat.of().formatHex(randomBytes(4096));
            case "base64" -> () -> Base64.getEncoder().encodeToString(randomBytes(6144));
            case "the same hex" -> () -> same;
            case "words" ->
                () -> random.ints(1000, 0, words.size()).mapToObj(words::get).collect(joining(" "));
            default -> () -> HexFormat.of().formatHex(randomBytes(8));
        };
        List<Boolean> verdicts = new ArrayList<>();
        CompressionSampler sampler = new CompressionSampler(verdicts::add);
        StringBuilder all = new StringBuilder();
        while (verdicts.isEmpty()) {
            String value = "{\"before\":null,\"after\":{\"body\":\"" + body.get() + "\"},\"op\":\"u\"}";
            sampler.add(value.getBytes(UTF_8));
            all.append(value);
        }

        byte[] batch = all.substring(0, 256 << 10).getBytes(UTF_8);
        int compressed = LZ4Factory.safeInstance().fastCompressor().compress(batch).length;
        assertThat(verdicts).containsExactly(compressible);
        assertThat(compressed < 0.9 * batch.length).isEqualTo(compressible);
    }

    @Test
    void compressionEndsWhileRecordsDoNotShrinkAndNoRecordIsRepeated() {
        open(Map.of());
        send(noise, 60);
        send(text, 4);
        send(noise, 60);
        assertThat(codecs()).containsExactly("lz4");

        send(noise, 8);
        assertThat(codecs()).containsExactly("lz4", "none");
        send(text, 12);
        assertThat(codecs()).containsExactly("lz4", "none", "lz4");
        assertThat(source.rewinds).isZero();
        assertThat(kafka.log)
                .extracting(record -> FakeKafka.header(record, "cdc.position"))
                .hasSameSizeAs(source.changes)
                .doesNotHaveDuplicates()
                .isSorted();
    }

    @Test
    void theCodecDoesNotChangeWhileARecordIsStuckWhichWouldCostARewind() {
        open(Map.of());
        send(noise, 63);
        kafka.silentPartition = kafka.log.get(0).partition();
        append(noise, 2);
        for (int step = 0; step < 100; step++) {
            source.step();
            scheduler.advance(Duration.ofMillis(50));
        }
        assertThat(kafka.open()).isEqualTo(kafka.producers).hasSize(1);

        kafka.silentPartition = -1;
        send(noise, 1);
        assertThat(codecs()).containsExactly("lz4", "none");
        assertThat(source.rewinds).isZero();
    }

    @ParameterizedTest
    @CsvSource({"compression.type, lz4, lz4", "batch.size, 16384, none"})
    void aCodecThatTheSettingsDecideStays(String setting, String value, String codec) {
        open(Map.of(setting, value));
        send(noise, 70);
        send(text, 12);
        assertThat(codecs()).containsExactly(codec);
    }

    private void open(Map<String, String> settings) {
        Map<String, String> producer = new HashMap<>(
                Map.of("bootstrap.servers", "broker:1", "batch.size", "262144", "max.request.size", "1048576"));
        producer.putAll(settings);
        AtLeastOncePool pool = new AtLeastOncePool(new PoolSettings(1, producer, ""), kafka::newProducer, scheduler);
        source = new TestSource(pool, "stream", new ArrayList<>());
    }

    private void append(String value, int megabytes) {
        for (int number = 0; number < (megabytes << 20) / VALUE_BYTES; number++) {
            source.append("key", value);
        }
    }

    private void send(String value, int megabytes) {
        append(value, megabytes);
        for (int round = 0; round < 10_000 && !source.isDone(); round++) {
            if (!source.step()) {
                kafka.answerOne(null);
            }
            scheduler.advance(Duration.ofMillis(1));
        }
        assertThat(source.isDone()).isTrue();
    }

    private List<String> codecs() {
        return kafka.producers.stream()
                .map(producer -> producer.settings.get("compression.type"))
                .toList();
    }

    private byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
