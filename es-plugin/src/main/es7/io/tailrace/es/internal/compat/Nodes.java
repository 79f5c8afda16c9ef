package io.tailrace.es.internal.compat;

import java.io.IOException;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.function.Supplier;
import org.apache.lucene.util.BytesRef;
import org.elasticsearch.action.ActionResponse;
import org.elasticsearch.action.ActionType;
import org.elasticsearch.common.io.stream.Writeable;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.threadpool.ExecutorBuilder;
import org.elasticsearch.threadpool.FixedExecutorBuilder;
import org.elasticsearch.xcontent.DeprecationHandler;
import org.elasticsearch.xcontent.NamedXContentRegistry;
import org.elasticsearch.xcontent.XContentParser;
import org.elasticsearch.xcontent.XContentType;

/** A node's threads, parsers, actions and permissions. */
public final class Nodes {
    private Nodes() {}

    /** A pool of threads whose queue has no limit. */
    public static ExecutorBuilder<?> fixedPool(Settings settings, String name, int threads) {
        return new FixedExecutorBuilder(settings, name, threads, -1, "thread_pool." + name);
    }

    public static XContentParser parser(XContentType type, BytesRef source) throws IOException {
        return type.xContent()
                .createParser(
                        NamedXContentRegistry.EMPTY,
                        DeprecationHandler.IGNORE_DEPRECATIONS,
                        source.bytes,
                        source.offset,
                        source.length);
    }

    public static <R extends ActionResponse> ActionType<R> actionType(String name, Writeable.Reader<R> reader) {
        return new ActionType<>(name, reader);
    }

    /** Runs with the permissions of plugin-security.policy, which the threads that it starts inherit. */
    @SuppressWarnings("removal")
    public static <T> T privileged(Supplier<T> action) {
        return AccessController.doPrivileged((PrivilegedAction<T>) action::get);
    }
}
