package io.tailrace.pg.connect;

import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.PostgresServer;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.TopicReader;
import java.util.List;

/** The servers that tests share, unless they mean to harm them. Each starts at its first use. */
final class Servers {
    static final PostgresServer POSTGRES = new PostgresServer();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            POSTGRES.process().kill();
            POSTGRES.close();
        }));
    }

    private Servers() {}

    static final class Brokers {
        static final KafkaBroker KAFKA = new KafkaBroker();

        /** All that a topic holds now, repeats too. */
        static List<Received> read(String topic) {
            try (TopicReader reader = KAFKA.reader(topic)) {
                return reader.readSettled();
            }
        }

        private Brokers() {}
    }

    static final class Workers {
        static final ConnectWorker WORKER = new ConnectWorker(Brokers.KAFKA);

        private Workers() {}
    }
}
