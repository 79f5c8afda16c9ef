/** A shard's operations in order: from memory while they are there, otherwise from Lucene. */
@NullMarked
package io.tailrace.es.internal.history;

import org.jspecify.annotations.NullMarked;
