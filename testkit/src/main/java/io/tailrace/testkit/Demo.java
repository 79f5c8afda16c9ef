package io.tailrace.testkit;

import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** What {@code scripts/demo} runs: real servers, a few changes, and their records. */
public final class Demo {
    private Demo() {}

    /** With {@code --once} it exits after showing the records, and otherwise prints new ones until it is stopped. */
    public static void main(String[] arguments) {
        PrintStream out = System.out;
        out.println("Starting Kafka...");
        try (KafkaBroker kafka = new KafkaBroker()) {
            out.println("Starting Elasticsearch with the plugin...");
            try (ElasticsearchDemo elasticsearch = new ElasticsearchDemo(kafka)) {
                elasticsearch.show(out);
                out.println("\nStarting PostgreSQL and pg-capture...");
                try (PostgresDemo postgres = new PostgresDemo(kafka)) {
                    postgres.show(out);
                    if (!List.of(arguments).contains("--once")) {
                        follow(
                                kafka,
                                Stream.concat(elasticsearch.thingsToTry().stream(), postgres.thingsToTry().stream())
                                        .toList(),
                                out);
                    }
                }
            }
        }
    }

    private static void follow(KafkaBroker kafka, List<String> thingsToTry, PrintStream out) {
        Map<String, Object> settings = Map.of("bootstrap.servers", kafka.address());
        try (Consumer<String, String> consumer =
                new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(consumer.listTopics().values().stream()
                    .flatMap(List::stream)
                    .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                    .toList());
            consumer.endOffsets(consumer.assignment()).forEach(consumer::seek);
            out.println(
                    "\nKafka is at " + kafka.address() + ". Try these in another terminal; Ctrl-C stops everything.");
            thingsToTry.forEach(line -> out.println("  " + line));
            out.println();
            while (kafka.process().isAlive()) {
                consumer.poll(Duration.ofSeconds(1))
                        .forEach(
                                record -> out.println(record.topic() + ": key=" + record.key() + " " + record.value()));
            }
        }
    }
}
