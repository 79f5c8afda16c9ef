/** The Elasticsearch plugin. Its interface is its settings and its records; it has no Java API. */
@NullMarked
package io.tailrace.es;

import org.jspecify.annotations.NullMarked;
