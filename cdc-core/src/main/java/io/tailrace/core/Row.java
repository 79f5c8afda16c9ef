package io.tailrace.core;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;

/**
 * A view of a row or document in the source's own bytes. It is valid only during the call that passes its event.
 *
 * <p>A null is written as JSON null, and a column that the source did not send is left out.
 */
@FunctionalInterface
public interface Row {
    /** Writes exactly one JSON object. May be called more than once. */
    void writeTo(JsonGenerator json) throws IOException;
}
