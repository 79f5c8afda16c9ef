/** The one exception that says why capture cannot go on, and whether trying again may help. */
@NullMarked
package io.tailrace.pg.internal.failure;

import org.jspecify.annotations.NullMarked;
