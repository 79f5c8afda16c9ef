/** Which faults come when. It does no I/O and reads no clock. */
@NullMarked
package io.tailrace.chaos.schedule;

import org.jspecify.annotations.NullMarked;
