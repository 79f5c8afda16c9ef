/** A captured table, and a change to one of its rows. */
@NullMarked
package io.tailrace.pg.internal.event;

import org.jspecify.annotations.NullMarked;
