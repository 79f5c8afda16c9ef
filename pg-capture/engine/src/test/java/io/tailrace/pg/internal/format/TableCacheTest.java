package io.tailrace.pg.internal.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.pg.internal.event.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TableCacheTest {
    static Table table(long oid) {
        return new Table(oid, oid, "public", "t" + oid, "public.t" + oid, 0, List.of(), List.of());
    }

    @Test
    void tablesThatComeAndGoAreForgottenWhileThoseInUseAreKept() {
        List<Table> made = new ArrayList<>();
        TableCache<Boolean> perTable = new TableCache<>(made::add);
        Table busy = table(0);
        List<Table> fleeting =
                LongStream.rangeClosed(1, 1000).mapToObj(TableCacheTest::table).toList();
        for (Table table : fleeting) {
            perTable.get(busy);
            perTable.get(table);
        }
        assertThat(made).hasSize(1001);

        made.clear();
        perTable.get(fleeting.get(800));
        assertThat(made).containsExactly(fleeting.get(800));
    }

    @Test
    void manyTablesThatTakeTurnsAreAllKept() {
        List<Table> made = new ArrayList<>();
        TableCache<Boolean> perTable = new TableCache<>(made::add);
        List<Table> tables =
                LongStream.rangeClosed(1, 1000).mapToObj(TableCacheTest::table).toList();
        tables.forEach(perTable::get);
        tables.forEach(perTable::get);

        made.clear();
        tables.forEach(perTable::get);
        assertThat(made).isEmpty();
    }
}
