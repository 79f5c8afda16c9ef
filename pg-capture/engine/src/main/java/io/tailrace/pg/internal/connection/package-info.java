/** Connections to PostgreSQL with pinned settings, and what their errors mean. */
@NullMarked
package io.tailrace.pg.internal.connection;

import org.jspecify.annotations.NullMarked;
