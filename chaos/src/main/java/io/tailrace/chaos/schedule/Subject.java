package io.tailrace.chaos.schedule;

/** A system that faults befall. */
public enum Subject {
    KAFKA,
    POSTGRES,
    ELASTICSEARCH
}
