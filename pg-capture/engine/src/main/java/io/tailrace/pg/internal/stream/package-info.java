/** Turns the slot's messages into changes with positions. */
@NullMarked
package io.tailrace.pg.internal.stream;

import org.jspecify.annotations.NullMarked;
