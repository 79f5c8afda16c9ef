/** PostgreSQL and pg-capture under faults. */
@NullMarked
package io.tailrace.chaos.postgres;

import org.jspecify.annotations.NullMarked;
