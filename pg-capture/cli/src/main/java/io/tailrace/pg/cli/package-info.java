/** The command line: its commands, and the three configuration dialects that it reads into one set of keys. */
@NullMarked
package io.tailrace.pg.cli;

import org.jspecify.annotations.NullMarked;
