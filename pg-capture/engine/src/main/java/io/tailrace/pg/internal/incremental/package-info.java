/** Reads tables in chunks while the stream goes on. */
@NullMarked
package io.tailrace.pg.internal.incremental;

import org.jspecify.annotations.NullMarked;
