package io.tailrace.pg.cli;

import io.tailrace.core.format.Format;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.Event;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.pg.internal.format.Formats;
import io.tailrace.pg.internal.sink.Destination;
import io.tailrace.pg.internal.sink.KafkaDestination;
import java.nio.file.Path;
import java.util.function.Function;
import picocli.CommandLine.Option;

/** The options of both commands. */
final class CommonOptions {
    @Option(names = "--state-dir", paramLabel = "DIR", description = "Where offsets are kept (default: ./offsets).")
    Path stateDirectory = Path.of("offsets");

    @Option(
            names = "--stdout",
            description =
                    "Print each record as a line of JSON in place of Kafka. This moves the slot and the offset too.")
    boolean stdout;

    /** Where a connector's records go. */
    Destination destination(ConnectorConfig config, String brokers, boolean logRecords) {
        Function<String, Format<Event>> formats = stream ->
                logRecords ? new LoggedFormat(config.name(), Formats.of(config, stream)) : Formats.of(config, stream);
        if (stdout) {
            return (stream, start, wakeUp) -> new StdoutSink(stream, start, formats.apply(stream));
        }
        if (!brokers.matches("[^,]+:\\d{1,5} *(,[^,]+:\\d{1,5} *)*,?")) {
            throw Failure.fatal("the Kafka brokers are [" + brokers + "], but must be like [host:9092,other:9092]");
        }
        return new KafkaDestination(config, brokers, formats);
    }
}
