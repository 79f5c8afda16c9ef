package io.tailrace.pg.cli.verify;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.io.SerializedString;
import io.tailrace.core.Position;
import io.tailrace.pg.cli.verify.Cut.Side;
import io.tailrace.pg.cli.verify.Entry.Effect;
import io.tailrace.pg.cli.verify.Findings.Outcome;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.types.ColumnType;
import io.tailrace.pg.internal.types.ValueWriter;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ComparisonTest {
    static final ConnectorConfig CONFIG = ConnectorConfig.of(Map.of(
            "name", "shop",
            "database.hostname", "127.0.0.1",
            "database.user", "postgres",
            "database.dbname", "shop",
            "topic.prefix", "shop",
            "format", "compact"));
    static final long OLD = 10;
    static final long NEW = 11;

    /** The compact format leaves an unchanged TOAST value out. */
    static final long UNCHANGED = Digests.ABSENT;

    final Column big = new Column(
            0, new SerializedString("big"), new ColumnType(null, ValueWriter.TEXT, null), false, null, false);
    final Subject subject = new Subject(
            0,
            new PublishedTable(1, "public", "t", false, List.of(), false, null),
            new Table(1, "public", "t", "public.t", 1, List.of(big), List.of(big)),
            CONFIG,
            Set.of("big"));

    @AutoClose
    Spill spill;

    @BeforeEach
    void open(@TempDir Path folder) {
        spill = new Spill(folder);
    }

    void row(int key) {
        spill.add(new Entry.Row(0, "k" + key, new long[] {NEW}, List.of("'" + key + "'")));
    }

    void change(int key, Effect effect, long cell, Side side, int partition, int order) {
        Stamp stamp = new Stamp(partition, order, order, 0, new Position(order, 0));
        spill.add(new Entry.Change(0, "k" + key, new long[] {cell}, effect, side, stamp));
    }

    Verdict compare(long budgetBytes) {
        new Comparison(List.of(subject), spill, budgetBytes).run();
        return new Report(CONFIG, null, new PrintWriter(new StringWriter())).print(List.of(subject));
    }

    /** A file has about 16 keys, and the budgets hold one, three and all of them. */
    @ParameterizedTest
    @ValueSource(longs = {0, 2000, Long.MAX_VALUE})
    void eachKeyIsJudgedOnceInAnyNumberOfPasses(long budgetBytes) {
        for (int key = 0; key < 2000; key++) {
            if (key != 7) {
                row(key);
            }
        }
        for (int key = 1; key < 2000; key++) {
            change(key, Effect.SET, OLD, Side.BEFORE, 0, key);
        }
        for (int key = 3; key < 2000; key++) {
            change(key, Effect.UPDATE, NEW, Side.BEFORE, 0, 2000 + key);
        }

        assertThat(compare(budgetBytes)).isEqualTo(Verdict.DIFFERS);
        Findings found = subject.findings();
        assertThat(found.rows()).isEqualTo(1999);
        assertThat(found.count(Outcome.EQUAL)).isEqualTo(1996);
        assertThat(found.keys(Outcome.MISSING)).containsExactly("k0");
        assertThat(found.keys(Outcome.STALE)).containsExactly("k1", "k2");
        assertThat(found.keys(Outcome.EXTRA)).containsExactly("k7");
    }

    @Test
    void aKeyThatWasNotComparedIsNoAgreement() {
        subject.allowSuperseded();
        row(1);
        change(1, Effect.SET, OLD, Side.BEFORE, 0, 1);
        change(1, Effect.UPDATE, UNCHANGED, Side.AFTER, 0, 2);

        assertThat(compare(Long.MAX_VALUE)).isEqualTo(Verdict.UNKNOWN);
    }

    @Test
    void anUpdateDoesNotHideALostInsert() {
        List.of(1, 2, 3, 4).forEach(this::row);
        change(1, Effect.UPDATE, UNCHANGED, Side.BEFORE, 0, 1);
        change(1, Effect.UPDATE, UNCHANGED, Side.BEFORE, 0, 2);
        change(2, Effect.DELETE, UNCHANGED, Side.BEFORE, 0, 3);
        change(2, Effect.UPDATE, UNCHANGED, Side.BEFORE, 0, 4);
        // A change of key, and an insert that is read late from another partition, are no loss.
        change(3, Effect.MOVE_IN, UNCHANGED, Side.BEFORE, 0, 5);
        change(3, Effect.UPDATE, UNCHANGED, Side.BEFORE, 0, 6);
        change(4, Effect.UPDATE, UNCHANGED, Side.BEFORE, 0, 8);
        change(4, Effect.SET, NEW, Side.BEFORE, 1, 7);

        assertThat(compare(Long.MAX_VALUE)).isEqualTo(Verdict.DIFFERS);
        assertThat(subject.findings().keys(Outcome.STALE)).containsExactly("k1", "k2");
        assertThat(subject.findings().count(Outcome.PARTIAL)).isEqualTo(2);
    }

    @Test
    void compactionMayHaveTakenTheInsert() {
        subject.allowSuperseded();
        row(1);
        change(1, Effect.UPDATE, UNCHANGED, Side.BEFORE, 0, 1);

        assertThat(compare(Long.MAX_VALUE)).isEqualTo(Verdict.AGREES);
        assertThat(subject.findings().count(Outcome.PARTIAL)).isOne();
    }
}
