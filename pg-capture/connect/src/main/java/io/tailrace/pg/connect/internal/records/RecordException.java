package io.tailrace.pg.connect.internal.records;

import org.apache.kafka.connect.errors.DataException;

/** Why a transform cannot take a record. Unlike most of Connect's, its message holds no row contents. */
public final class RecordException extends DataException {
    private static final long serialVersionUID = 1;

    public RecordException(String message) {
        super(message);
    }
}
