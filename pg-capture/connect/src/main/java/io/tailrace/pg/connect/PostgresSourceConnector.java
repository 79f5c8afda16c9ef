package io.tailrace.pg.connect;

import io.tailrace.pg.connect.internal.source.ConfigValidation;
import io.tailrace.pg.connect.internal.source.PostgresSourceTask;
import io.tailrace.pg.connect.internal.source.RestartListener;
import io.tailrace.pg.connect.internal.source.SourceOffsets;
import io.tailrace.pg.internal.release.Release;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;
import org.jspecify.annotations.Nullable;

/**
 * Captures one PostgreSQL database on Kafka Connect, with the settings and the records of Debezium's connector. It has
 * one task, because a replication slot has one reader.
 */
public final class PostgresSourceConnector extends SourceConnector {
    private volatile Map<String, String> settings = Map.of();
    private volatile @Nullable String restartRequest;
    private @Nullable RestartListener restarts;

    @Override
    public String version() {
        return Release.VERSION;
    }

    @Override
    public ConfigDef config() {
        return ConfigValidation.definition();
    }

    /** Checks the settings, and then that the database lets the connector in and can be captured. */
    @Override
    public Config validate(Map<String, String> written) {
        return ConfigValidation.of(written);
    }

    @Override
    public void start(Map<String, String> written) {
        settings = written;
        restarts = new RestartListener(written, this::restartTask, System::nanoTime);
    }

    private void restartTask(String request) {
        if (!request.equals(restartRequest)) {
            restartRequest = request;
            context.requestTaskReconfiguration();
        }
    }

    @Override
    public Class<? extends Task> taskClass() {
        return PostgresSourceTask.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        Map<String, String> task = new HashMap<>(settings);
        if (restartRequest != null) {
            task.put(RestartListener.SETTING, restartRequest);
        }
        return List.of(task);
    }

    @Override
    public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> written) {
        return ExactlyOnceSupport.SUPPORTED;
    }

    /** Refuses an offset that the task could not read. The slot stays as it is. */
    @Override
    public boolean alterOffsets(Map<String, String> written, Map<Map<String, ?>, Map<String, ?>> offsets) {
        offsets.forEach(SourceOffsets::check);
        return true;
    }

    @Override
    public void stop() {
        if (restarts != null) {
            restarts.close();
        }
    }
}
