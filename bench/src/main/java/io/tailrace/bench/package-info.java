/** The command behind {@code scripts/bench}. */
@NullMarked
package io.tailrace.bench;

import org.jspecify.annotations.NullMarked;
