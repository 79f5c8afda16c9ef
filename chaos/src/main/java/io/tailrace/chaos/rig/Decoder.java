package io.tailrace.chaos.rig;

import io.tailrace.chaos.check.Delivery;
import io.tailrace.chaos.check.Entry;
import io.tailrace.chaos.check.Place;
import io.tailrace.testkit.Received;
import java.util.Optional;

/** Reads a source's format. It is given each partition's records in order. */
public interface Decoder {
    Entry entry(Place place, Received record);

    /** The record in the ledger's terms, unless the ledger has no account of it. */
    Optional<Delivery> delivery(Place place, Received record);

    /** The topic of the table or index that an event names. */
    String topicOf(String object);
}
