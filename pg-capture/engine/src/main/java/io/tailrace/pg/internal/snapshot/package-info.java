/** Reads the rows that the tables already hold. */
@NullMarked
package io.tailrace.pg.internal.snapshot;

import org.jspecify.annotations.NullMarked;
