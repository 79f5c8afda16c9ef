package io.tailrace.es.internal.settings;

/** The one wording for a bad value. */
final class Refusal {
    private Refusal() {}

    static IllegalArgumentException of(String setting, String value, String expected) {
        return new IllegalArgumentException("[" + setting + "] cannot be [" + value + "]; it must be " + expected);
    }
}
