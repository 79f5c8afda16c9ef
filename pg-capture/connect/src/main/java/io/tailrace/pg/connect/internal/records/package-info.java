/** The engine's events as Kafka Connect's records. */
@NullMarked
package io.tailrace.pg.connect.internal.records;

import org.jspecify.annotations.NullMarked;
