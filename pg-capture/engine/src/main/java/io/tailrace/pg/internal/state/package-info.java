/** What a connector remembers from one run to the next, and whether the server's history still fits it. */
@NullMarked
package io.tailrace.pg.internal.state;

import org.jspecify.annotations.NullMarked;
