/** How a change becomes the bytes of Kafka records. */
@NullMarked
package io.tailrace.core.format;

import org.jspecify.annotations.NullMarked;
