/** The sink that writes to Kafka. Start at {@link io.tailrace.core.kafka.ProducerPool}. */
@NullMarked
package io.tailrace.core.kafka;

import org.jspecify.annotations.NullMarked;
