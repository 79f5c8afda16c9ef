package io.tailrace.es.internal.document;

import io.tailrace.es.internal.history.ShardOperation;
import io.tailrace.es.internal.settings.IndexOptions;

/** An index's options, prepared for making records. */
public final class Layout {
    private final IndexOptions options;
    private final String origin;
    private final PathFilter filter;

    public Layout(String index, IndexOptions options) {
        this.options = options;
        this.origin = options.alias().isEmpty() ? index : options.alias();
        this.filter = PathFilter.excluding(options.excludedPaths());
    }

    public IndexOptions options() {
        return options;
    }

    /** The event for an operation that {@linkplain ShardOperation#isChange is a change}. */
    public DocumentChange changeOf(ShardOperation operation) {
        return new DocumentChange(operation, DocumentChange.likelyTypeOf(operation), this);
    }

    String origin() {
        return origin;
    }

    PathFilter filter() {
        return filter;
    }
}
