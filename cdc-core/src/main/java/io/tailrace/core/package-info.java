/** What every source shares: a {@link io.tailrace.core.ChangeEvent}, the {@link io.tailrace.core.Sink} that takes it, and the {@link io.tailrace.core.Watermark} that says how far a bookmark may move. */
@NullMarked
package io.tailrace.core;

import org.jspecify.annotations.NullMarked;
