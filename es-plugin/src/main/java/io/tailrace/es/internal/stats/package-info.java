/** Each captured shard's state and figures, and how they are gathered from the cluster. */
@NullMarked
package io.tailrace.es.internal.stats;

import org.jspecify.annotations.NullMarked;
