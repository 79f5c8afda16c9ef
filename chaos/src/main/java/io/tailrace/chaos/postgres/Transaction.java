package io.tailrace.chaos.postgres;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tailrace.chaos.check.Change;
import io.tailrace.chaos.check.Ledger;
import io.tailrace.chaos.rig.Dice;
import io.tailrace.testkit.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * One transaction and the changes that it has made, each with the row that the server says it now has.
 *
 * <p>It locks its ids before it takes a stamp, so a key's stamps rise in commit order whichever writer made them. It
 * also leaves a receipt in a table that is not captured, which shows later whether it committed.
 */
final class Transaction {
    /** A {@code body} is either far shorter than this, or longer and so out of line. */
    static final int TOAST_LENGTH = 4000;

    private final Statement statement;
    private final Ledger ledger;
    private final long receipt;
    private final List<Change> changes = new ArrayList<>();
    private final Set<String> deleted = new HashSet<>();
    private long id;
    private int changesAtSavepoint;

    Transaction(Statement statement, Ledger ledger) {
        this.statement = statement;
        this.ledger = ledger;
        this.receipt = ledger.stamp();
    }

    long receipt() {
        return receipt;
    }

    List<Change> changes() {
        return changes;
    }

    void begin(Collection<Long> ids) throws SQLException {
        String locks = ids.stream()
                .sorted()
                .map(each -> "SELECT pg_advisory_xact_lock(" + each + ");")
                .collect(joining());
        statement.execute("BEGIN;" + locks);
        id = Long.parseLong(query("INSERT INTO receipts VALUES (" + receipt + ") RETURNING txid_current()")
                .get(0));
    }

    void end(boolean commit) throws SQLException {
        statement.execute(commit ? "COMMIT" : "ROLLBACK");
    }

    void savepoint() throws SQLException {
        statement.execute("SAVEPOINT s");
        changesAtSavepoint = changes.size();
    }

    void rollBackToSavepoint() throws SQLException {
        statement.execute("ROLLBACK TO s");
        List<Change> undone = changes.subList(changesAtSavepoint, changes.size());
        ledger.add(undone, false);
        undone.clear();
    }

    /** Gives each row in a range of ids a new stamp and note, or inserts them all if there are none. */
    void put(Table table, long first, int count, int noteLength, int bodyLength) throws SQLException {
        long stamp = ledger.stamps(count);
        String stampOfId = "id + " + (stamp - first);
        String note = noteLength == 0 ? "NULL" : "repeat('%d', %d)".formatted(stamp % 10, noteLength);
        String body = "'" + Dice.text(stamp, bodyLength) + "'";
        long last = first + count - 1;
        String update = "UPDATE %s t SET stamp = %s, note = %s%s WHERE id BETWEEN %d AND %d"
                .formatted(table, stampOfId, note, bodyLength == 0 ? "" : ", body = " + body, first, last);
        if (!write(table, "u", update, bodyLength == 0)) {
            String insert =
                    "INSERT INTO %s AS t (id, stamp, note, body) SELECT id, %s, %s, %s FROM generate_series(%d, %d) id"
                            .formatted(table, stampOfId, note, body, first, last);
            write(table, "c", insert, false);
        }
    }

    void delete(Table table, long rowId) throws SQLException {
        if (deleted.add(table.key(rowId))
                && !query("DELETE FROM %s WHERE id = %d RETURNING id".formatted(table, rowId))
                        .isEmpty()) {
            noteDelete(table.key(rowId));
        }
    }

    /** To a consumer, a change of key is a delete and an insert. */
    void changeKey(Table table, long from, long to) throws SQLException {
        String update =
                "UPDATE %1$s t SET id = %3$d, stamp = %4$d WHERE id = %2$d AND NOT EXISTS (SELECT FROM %1$s WHERE id = %3$d)"
                        .formatted(table, from, to, ledger.stamp());
        if (deleted.add(table.key(from)) && write(table, "c", update, true)) {
            noteDelete(table.key(from));
        }
    }

    private void noteDelete(String key) {
        String mark = Records.deleteMark(key, id);
        changes.add(new Change(key, ledger.stamp(), mark, "d"));
        changes.add(new Change(key, ledger.stamp(), Records.tombstoneMark(mark), ""));
    }

    private boolean write(Table table, String operation, String sql, boolean keepsBody) throws SQLException {
        List<String> rows = query(sql + " RETURNING to_json(t)");
        for (String text : rows) {
            ObjectNode row = (ObjectNode) Json.parse(text);
            if (keepsBody && table == Table.PLAIN && row.path("body").asText().length() >= TOAST_LENGTH) {
                row.put("body", Records.UNCHANGED_TOAST);
            }
            changes.add(Change.of(table.key(row.path("id").asLong()), operation, row));
        }
        return !rows.isEmpty();
    }

    private List<String> query(String sql) throws SQLException {
        try (ResultSet result = statement.executeQuery(sql)) {
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                rows.add(result.getString(1));
            }
            return rows;
        }
    }
}
