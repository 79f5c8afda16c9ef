/** What PostgreSQL sends, decoded by pure functions: pgoutput version 1 and the text format of COPY. */
@NullMarked
package io.tailrace.pg.internal.protocol;

import org.jspecify.annotations.NullMarked;
