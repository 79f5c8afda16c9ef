/** The settings: their names, defaults and validation. */
@NullMarked
package io.tailrace.es.internal.settings;

import org.jspecify.annotations.NullMarked;
