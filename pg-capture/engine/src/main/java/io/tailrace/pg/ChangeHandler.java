package io.tailrace.pg;

/** Receives changes, one at a time and in commit order, on the capture's own thread. */
@FunctionalInterface
public interface ChangeHandler {
    /**
     * Takes a change, which it must {@linkplain Change#acknowledge acknowledge} now or later. It may block for as long
     * as it likes; PostgreSQL keeps the changes that follow.
     *
     * @throws Exception to stop the capture. The next start delivers again what was not acknowledged.
     */
    void handle(Change change) throws Exception;
}
