package io.tailrace.es;

import io.tailrace.es.internal.capture.IndexCapture;
import io.tailrace.es.internal.capture.NodeCapture;
import io.tailrace.es.internal.lease.RecoveryGuard;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.NodeOptions;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.elasticsearch.common.settings.Setting;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.IndexModule;
import org.elasticsearch.plugins.Plugin;
import org.elasticsearch.threadpool.ExecutorBuilder;
import org.jspecify.annotations.Nullable;

/** Publishes every committed change of the indices that have {@code index.cdc.enabled} to Kafka. */
public final class CdcPlugin extends Plugin {
    private volatile @Nullable NodeCapture node;

    /** Refuses a node that keeps no history to replay. */
    public CdcPlugin(Settings settings) {
        NodeOptions.requireHistory(settings);
    }

    @Override
    public List<Setting<?>> getSettings() {
        return Stream.concat(IndexOptions.SETTINGS.stream(), NodeOptions.SETTINGS.stream())
                .toList();
    }

    @Override
    public List<ExecutorBuilder<?>> getExecutorBuilders(Settings settings) {
        return NodeCapture.executors(settings);
    }

    @Override
    public Collection<?> createComponents(PluginServices services) {
        NodeCapture started = new NodeCapture(services.environment().settings(), services.threadPool());
        services.clusterService()
                .getClusterSettings()
                .addSettingsUpdateConsumer(started::reconfigure, NodeOptions.SETTINGS);
        node = started;
        return List.of();
    }

    @Override
    public void onIndexModule(IndexModule module) {
        IndexCapture index = new IndexCapture(Objects.requireNonNull(node), module.getSettings());
        module.addIndexEventListener(new RecoveryGuard());
        module.addIndexEventListener(index);
        module.addIndexOperationListener(index.writeListener());
    }

    @Override
    public void close() {
        NodeCapture started = node;
        if (started != null) {
            started.close();
        }
    }
}
