/** The plugin beside the same node with capture off. */
@NullMarked
package io.tailrace.bench.es;

import org.jspecify.annotations.NullMarked;
