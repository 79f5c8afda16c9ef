/**
 * A connector's settings: each key is declared once, and read into one typed
 * {@link io.tailrace.pg.internal.config.ConnectorConfig}.
 */
@NullMarked
package io.tailrace.pg.internal.config;

import org.jspecify.annotations.NullMarked;
