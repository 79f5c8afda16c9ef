/** Instruments, and the report of what they read. */
@NullMarked
package io.tailrace.bench.measure;

import org.jspecify.annotations.NullMarked;
