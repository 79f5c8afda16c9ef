/** The retention lease, which holds a shard's history and carries its checkpoint. */
@NullMarked
package io.tailrace.es.internal.lease;

import org.jspecify.annotations.NullMarked;
