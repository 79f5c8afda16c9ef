package io.tailrace.pg.internal.event;

import io.tailrace.core.ChangeEvent;

/** Whatever a connector hands to its sink. */
public sealed interface Event extends ChangeEvent permits RowChange, Notice {}
