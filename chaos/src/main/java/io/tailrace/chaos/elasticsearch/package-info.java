/** Elasticsearch and the plugin under faults. */
@NullMarked
package io.tailrace.chaos.elasticsearch;

import org.jspecify.annotations.NullMarked;
