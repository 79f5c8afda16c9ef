/**
 * Captures a PostgreSQL database's changes inside an application. Start at {@link io.tailrace.pg.PostgresCapture}; the
 * packages under {@code internal} are not part of the API.
 */
@NullMarked
package io.tailrace.pg;

import org.jspecify.annotations.NullMarked;
