/** The HTTP endpoints. */
@NullMarked
package io.tailrace.es.internal.rest;

import org.jspecify.annotations.NullMarked;
