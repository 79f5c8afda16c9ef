/** Runs the engine as a task of a Kafka Connect worker, which sends the records and stores the offsets. */
@NullMarked
package io.tailrace.pg.connect.internal.source;

import org.jspecify.annotations.NullMarked;
