package io.tailrace.es.internal.document;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Excluded paths as a tree, so that {@code {"a":{"b":1}}} and {@code {"a.b":1}} meet the same node. */
final class PathFilter {
    private static final PathFilter KEEP_ALL = new PathFilter();

    private final Map<String, PathFilter> children = new HashMap<>();
    private boolean excluded;

    private PathFilter() {}

    static PathFilter excluding(List<String> paths) {
        PathFilter root = new PathFilter();
        for (String path : paths) {
            PathFilter node = root;
            for (String name : path.split("\\.", -1)) {
                node = node.children.computeIfAbsent(name, unused -> new PathFilter());
            }
            node.excluded = true;
        }
        return root;
    }

    /** The filter for the value of a field, whose name may hold dots. */
    PathFilter below(String field) {
        if (excluded || children.isEmpty()) {
            return this;
        }
        int dot = field.indexOf('.');
        return dot < 0
                ? children.getOrDefault(field, KEEP_ALL)
                : below(field.substring(0, dot)).below(field.substring(dot + 1));
    }

    boolean isExcluded() {
        return excluded;
    }
}
