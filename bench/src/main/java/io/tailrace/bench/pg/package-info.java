/** pg-capture beside Debezium and {@code pg_recvlogical}. */
@NullMarked
package io.tailrace.bench.pg;

import org.jspecify.annotations.NullMarked;
