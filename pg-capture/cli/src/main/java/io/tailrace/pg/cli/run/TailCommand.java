package io.tailrace.pg.cli.run;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.cli.setup.BrokersOption;
import io.tailrace.pg.cli.setup.ConnectorSetup;
import io.tailrace.pg.cli.setup.FolderOptions;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.host.Tail;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints a connector's records as they happen, without disturbing it. */
@Command(
        name = "pg-capture tail",
        mixinStandardHelpOptions = true,
        sortOptions = false,
        description = "Prints a connector's changes as they happen, and leaves nothing behind.",
        footer = "%nIt reads from a temporary slot of its own, so the connector may be running. Stop it with Ctrl+C.")
public final class TailCommand implements Callable<Integer> {
    @Mixin
    BrokersOption brokers = new BrokersOption();

    @Mixin
    FolderOptions folders = new FolderOptions();

    @Option(
            names = "--no-offset",
            description =
                    "Runs although the connector's offset is not found. A masked or excluded column that was renamed is then printed as it is.")
    boolean noOffset;

    @Parameters(paramLabel = "FILE", description = "The connector's .json or .properties file.")
    Path file = Path.of("");

    @Override
    public Integer call() {
        try {
            folders.loadPlugins();
            Map<String, String> written = folders.read(file);
            ConnectorConfig connector = ConnectorSetup.configOf(written);
            try (ConnectorSetup setup = ConnectorSetup.of(Tail.settingsFor(written))) {
                new Tail(setup.config().capture())
                        .run(
                                connector,
                                brokers.hosts,
                                folders.offsetFile(connector),
                                !noOffset,
                                StdoutSink.destination(setup, setup::format));
            }
            return ExitCode.OK;
        } catch (Failure e) {
            System.err.println("[" + file + "] " + e.getMessage());
            return ExitCode.SOFTWARE;
        }
    }
}
