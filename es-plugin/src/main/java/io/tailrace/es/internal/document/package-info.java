/** From a shard's operation to a record in the compact format. */
@NullMarked
package io.tailrace.es.internal.document;

import org.jspecify.annotations.NullMarked;
