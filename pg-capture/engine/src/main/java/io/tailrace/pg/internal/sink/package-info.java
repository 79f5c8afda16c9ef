/** Where changes go, and the one class through which snapshot and stream wait for it. */
@NullMarked
package io.tailrace.pg.internal.sink;

import org.jspecify.annotations.NullMarked;
