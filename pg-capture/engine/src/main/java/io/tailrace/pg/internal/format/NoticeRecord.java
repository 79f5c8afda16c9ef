package io.tailrace.pg.internal.format;

import io.tailrace.pg.internal.types.Constant;
import io.tailrace.pg.internal.types.FieldSchema;

/**
 * The record of a notice, for a generator of JSON or of Kafka Connect's data. Records of one kind share the instances of
 * their schemas.
 */
public record NoticeRecord(
        String topic, FieldSchema keySchema, Constant key, FieldSchema valueSchema, Constant value) {}
