/** Kafka Connect transforms for change events, with the options and the output of Debezium's. */
@NullMarked
package io.tailrace.pg.transforms;

import org.jspecify.annotations.NullMarked;
