/** What a Kafka Connect worker does to a record, without the worker: transforms, predicates and converters. */
@NullMarked
package io.tailrace.pg.connect.internal.pipeline;

import org.jspecify.annotations.NullMarked;
