package io.tailrace.pg.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.PostgresServer;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.TopicReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** The broker and the database server that tests share, unless they mean to harm them. */
final class Servers {
    static final KafkaBroker KAFKA = new KafkaBroker();
    static final PostgresServer POSTGRES = new PostgresServer();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            KAFKA.close();
            POSTGRES.process().kill();
            POSTGRES.close();
        }));
    }

    private Servers() {}

    /** All that a topic holds now, less repeats. */
    static List<Received> read(String topic) {
        try (TopicReader reader = KAFKA.reader(topic)) {
            return Received.withoutRepeats(reader.readAll());
        }
    }

    static String resource(String name) {
        try (InputStream in = Servers.class.getResourceAsStream("/" + name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
