/** Compares a connector's topics with its tables. It is part of the command line, and no API. */
@NullMarked
package io.tailrace.pg.cli.verify;

import org.jspecify.annotations.NullMarked;
