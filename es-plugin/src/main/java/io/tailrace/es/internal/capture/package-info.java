/** Who captures what, and when: one object for the node, each index and each primary shard. */
@NullMarked
package io.tailrace.es.internal.capture;

import org.jspecify.annotations.NullMarked;
