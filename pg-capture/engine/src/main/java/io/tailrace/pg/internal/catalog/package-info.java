/** What the server's catalog says about tables, types, the publication and the slot. */
@NullMarked
package io.tailrace.pg.internal.catalog;

import org.jspecify.annotations.NullMarked;
