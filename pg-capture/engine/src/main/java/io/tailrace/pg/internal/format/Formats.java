package io.tailrace.pg.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.format.Format;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.Event;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** Chooses a connector's format. */
public final class Formats {
    /** The release of Tailrace. */
    public static final String VERSION = readVersion();

    private Formats() {}

    /** A format for one thread. {@code stream} is the name in the {@code cdc.position} header. */
    public static Format<Event> of(ConnectorConfig config, String stream) {
        Encoder encoder = switch (config.records().format()) {
            case DEBEZIUM -> new DebeziumEncoder(config);
            case COMPACT -> new CompactEncoder(config);
            case BINLOG -> new BinlogEncoder(config);
            case ROOTL -> new RootlEncoder(config, stream);
        };
        return new RecordFormat(config, encoder);
    }

    private static String readVersion() {
        try (InputStream in = Formats.class.getResourceAsStream("version.txt")) {
            return new String(in.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
