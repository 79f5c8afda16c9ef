package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tailrace.pg.connect.internal.source.RestartListener;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.host.RestartRequests;
import io.tailrace.testkit.PostgresDatabase;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class RestartListenerIT {
    @Test
    @SuppressWarnings("try") // It listens for as long as the block runs.
    void itStillHearsOnceItsLoginIsRefused() {
        PostgresDatabase db = POSTGRES.createDatabase();
        String role = "rotated_" + db.name();
        db.execute("CREATE ROLE " + role + " LOGIN");
        Map<String, String> settings = db.connectorSettings();
        settings.put("database.user", role);
        AtomicLong nanos = new AtomicLong();
        AtomicReference<String> heard = new AtomicReference<>();
        try (RestartRequests task = new RestartRequests(
                        ConnectorConfig.of(settings).capture().database(), db.name() + ' ' + db.name());
                RestartListener listener = new RestartListener(settings, heard::set, nanos::get)) {
            task.post("first");
            await().until(() -> "first".equals(heard.get()));
            db.execute("ALTER ROLE " + role + " NOLOGIN");

            nanos.addAndGet(Duration.ofMinutes(3).toNanos());
            await().until(() -> POSTGRES.process().log().contains(role + "\" is not permitted"));

            task.post("second");
            await().untilAsserted(() -> assertThat(heard).hasValue("second"));
        }
    }
}
