/** The source connector for Kafka Connect. */
@NullMarked
package io.tailrace.pg.connect;

import org.jspecify.annotations.NullMarked;
