/** The interfaces that a user implements, and names in a setting. */
@NullMarked
package io.tailrace.pg.spi;

import org.jspecify.annotations.NullMarked;
