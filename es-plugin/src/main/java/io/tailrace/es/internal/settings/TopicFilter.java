package io.tailrace.es.internal.settings;

import java.util.Optional;
import java.util.function.Supplier;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.action.ActionRequest;
import org.elasticsearch.action.ActionResponse;
import org.elasticsearch.action.admin.indices.create.CreateIndexRequest;
import org.elasticsearch.action.admin.indices.settings.put.UpdateSettingsRequest;
import org.elasticsearch.action.support.ActionFilter;
import org.elasticsearch.action.support.ActionFilterChain;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.tasks.Task;

/**
 * Refuses a request that names a topic outside {@code indices.cdc.topic.allow}. It is only the early warning: a topic
 * can also come from a template or a snapshot, so each shipper checks before it sends.
 */
public final class TopicFilter implements ActionFilter {
    private final Supplier<NodeOptions> options;

    public TopicFilter(Supplier<NodeOptions> options) {
        this.options = options;
    }

    /** After security's filter, so that only a user who may make the request learns what is allowed. */
    @Override
    public int order() {
        return 0;
    }

    @Override
    public <Q extends ActionRequest, R extends ActionResponse> void apply(
            Task task, String action, Q request, ActionListener<R> listener, ActionFilterChain<Q, R> chain) {
        Optional<String> objection = Optional.empty();
        if (request instanceof CreateIndexRequest create) {
            objection = objectionTo(create.settings());
        } else if (request instanceof UpdateSettingsRequest update) {
            objection = objectionTo(update.settings());
        }
        if (objection.isPresent()) {
            listener.onFailure(new IllegalArgumentException(objection.get()));
        } else {
            chain.proceed(task, action, request, listener);
        }
    }

    private Optional<String> objectionTo(Settings requested) {
        String topic = IndexOptions.TOPIC.get(Settings.builder()
                .put(requested, false)
                .normalizePrefix("index.")
                .build());
        return topic.isEmpty() ? Optional.empty() : options.get().objectionTo(topic);
    }
}
