/** A connector's life: each session prepares the source, takes any snapshot and streams, until a stop or a failure. */
@NullMarked
package io.tailrace.pg.internal.run;

import org.jspecify.annotations.NullMarked;
