/**
 * The one table of column types, {@link io.tailrace.pg.internal.types.ColumnTypes}, and the parsers of PostgreSQL's
 * text behind it.
 */
@NullMarked
package io.tailrace.pg.internal.types;

import org.jspecify.annotations.NullMarked;
