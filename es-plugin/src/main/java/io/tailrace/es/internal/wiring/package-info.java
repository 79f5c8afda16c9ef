/** Registers the plugin with each major of Elasticsearch. It has the same source folders as {@code compat}. */
@NullMarked
package io.tailrace.es.internal.wiring;

import org.jspecify.annotations.NullMarked;
