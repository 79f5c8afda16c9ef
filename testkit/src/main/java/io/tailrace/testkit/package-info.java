/** Real servers as child processes on loopback, which a test can kill, pause and restart. */
@NullMarked
package io.tailrace.testkit;

import org.jspecify.annotations.NullMarked;
