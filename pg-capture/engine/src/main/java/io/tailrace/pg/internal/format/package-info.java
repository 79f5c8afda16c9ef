/** The four record formats. Each writes JSON straight from the bytes that PostgreSQL sent. */
@NullMarked
package io.tailrace.pg.internal.format;

import org.jspecify.annotations.NullMarked;
