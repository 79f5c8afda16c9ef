/** What was written, what arrived, and whether the two keep the promise. It does no I/O. */
@NullMarked
package io.tailrace.chaos.check;

import org.jspecify.annotations.NullMarked;
