/** Reads the signals that users send to a running connector. */
@NullMarked
package io.tailrace.pg.internal.signal;

import org.jspecify.annotations.NullMarked;
