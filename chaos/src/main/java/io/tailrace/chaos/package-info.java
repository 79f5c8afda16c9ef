/** The fault suite's command, and the course of one run. */
@NullMarked
package io.tailrace.chaos;

import org.jspecify.annotations.NullMarked;
