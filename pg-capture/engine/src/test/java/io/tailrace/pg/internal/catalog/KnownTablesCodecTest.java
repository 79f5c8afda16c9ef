package io.tailrace.pg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.OutOfStepTable;
import io.tailrace.pg.internal.protocol.CompressedFields;
import io.tailrace.pg.internal.protocol.Lsn;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KnownTablesCodecTest {
    final CaptureConfig config = ConnectorConfig.of(Map.of(
                    "name", "shop",
                    "database.hostname", "localhost",
                    "database.user", "cdc",
                    "database.dbname", "shop",
                    "topic.prefix", "shop"))
            .capture();

    @Test
    void itReadsAnOffsetFromBeforeLastingCausesWereStored() throws IOException {
        KnownTables known = new KnownTables(config, "");
        known.outOfStep().markUntilAccepted("public.t", "it was truncated", new Lsn(7));
        byte[] fields = CompressedFields.unpack("v1", known.encode()).readAllBytes();
        // They end with the number of those causes, the length of the only one, and an unknown horizon and period.
        int laterBytes = 4 * Integer.BYTES + Long.BYTES;
        String earlier = CompressedFields.pack("v1", out -> out.write(fields, 0, fields.length - laterBytes));

        assertThat(new KnownTables(config, earlier).outOfStep().all())
                .containsExactly(new OutOfStepTable("public.t", "it was truncated", new Lsn(7), true));
    }

    @Test
    void itKeepsTheReplayHorizon() {
        KnownTables known = new KnownTables(config, "");
        known.setReplayHorizon(new ReplayHorizon("00000002 17.5", 5_000_000_000L));
        assertThat(new KnownTables(config, known.encode()).replayHorizon()).isEqualTo(known.replayHorizon());
    }
}
