package io.tailrace.pg.internal.types;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.pg.Change;
import io.tailrace.pg.PostgresCapture;
import io.tailrace.pg.TestConnector;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every value that a mask covers has the word "secret" in it, which must reach nothing. */
class MasksIT {
    static final String[] RULES = {
        "column.mask.with.3.chars=public.t.(blank|nothing|mood)",
        "column.mask.hash.SHA-256.with.salt.pep.per=public.t.old",
        "column.mask.hash.v2.SHA-256.with.salt.pep.per=public.t.(id|short)",
        "column.truncate.to.2.chars=public.t..*"
    };
    static final String CHANGES = "UPDATE t SET id = 'secret2'; DELETE FROM t";

    @AutoClose
    final TestConnector connector = new TestConnector();

    final PostgresDatabase db = connector.db;

    MasksIT() {
        db.execute("""
                CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN code AS varchar(10);
                CREATE TABLE t (id varchar(8) PRIMARY KEY, blank text NOT NULL DEFAULT 'secret', nothing text, mood mood,
                    old text NOT NULL DEFAULT 'secret', short code, cut text, emoji text, bin bytea, doc jsonb, n int);
                ALTER TABLE t REPLICA IDENTITY FULL;
                INSERT INTO t VALUES ('secret', DEFAULT, NULL, 'calm', DEFAULT, 'secreté', 'ésecret', 'a😀secret', 'absecret', '["secret"]', 12345)""");
    }

    static String sha256(String hexAfterSalt) throws NoSuchAlgorithmException {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        digest.update("pep.per".getBytes(UTF_8));
        return HexFormat.of().formatHex(digest.digest(HexFormat.of().parseHex(hexAfterSalt)));
    }

    @Test
    void valuesKeysAndDefaultsAreMaskedInTheSnapshotAndTheStream() throws NoSuchAlgorithmException {
        connector
                .set(RULES)
                .set("value.converter.schemas.enable=true", "key.converter.schemas.enable=true")
                .start();
        db.execute(CHANGES);

        List<Received> records = connector.drain();
        assertThat(records).hasSize(6).map(Received::toString).noneMatch(record -> record.contains("secret"));
        String id = sha256("736563726574");
        JsonNode row = records.get(0).json().at("/payload/after");
        assertThat(row.toString().replace('"', '\''))
                .isEqualTo(
                        "{'id':'%s','blank':'***','nothing':'***','mood':'***','old':'%s','short':'%s','cut':'és','emoji':'a','bin':'YWI=','doc':'[\\'','n':12345}"
                                .formatted(
                                        id.substring(0, 8),
                                        sha256("aced0005740006736563726574"),
                                        sha256("736563726574c3a9").substring(0, 10)));
        assertThat(records.get(1).json().at("/payload/before")).isEqualTo(row);
        assertThat(records.get(0).key())
                .endsWith("{\"id\":\"" + id + "\"}}")
                .isEqualTo(records.get(1).key());
        JsonNode fields = records.get(0).json().at("/schema/fields/1/fields");
        assertThat(fields.get(1).toString().replace('"', '\''))
                .isEqualTo(
                        "{'type':'string','optional':false,'parameters':{'masked':'true'},'default':'***','field':'blank'}");
        assertThat(fields.at("/6/parameters/truncateLength").asText()).isEqualTo("2");
    }

    @ParameterizedTest
    @CsvSource({"compact,YWI=", "binlog,YWI=", "rootl,\\x6162"})
    void everyFormatIsMasked(String format, String bytes) {
        connector.set(RULES).set("format=" + format).start();
        db.execute(CHANGES);

        List<Received> records = connector.drain();
        assertThat(records)
                .hasSizeGreaterThan(2)
                .map(Received::toString)
                .noneMatch(record -> record.contains("secret"));
        assertThat(records.get(0).json().findValue("nothing").asText()).isEqualTo("***");
        assertThat(records.get(0).json().findValue("bin").asText()).isEqualTo(bytes);
    }

    @Test
    void aHandlerGetsMaskedValues() throws InterruptedException {
        PostgresCapture.Builder builder = PostgresCapture.builder(db.name()).stateDirectory(connector.state);
        db.connectorSettings().forEach(builder::set);
        Stream.of(RULES).map(rule -> rule.split("=", 2)).forEach(rule -> builder.set(rule[0], rule[1]));
        db.execute("CREATE PUBLICATION p FOR TABLE t");
        List<Change> changes = new CopyOnWriteArrayList<>();
        try (PostgresCapture capture = builder.set("snapshot.mode", "initial_only")
                .set("publication.name", "p")
                .start(change -> {
                    changes.add(change);
                    change.acknowledge();
                })) {
            capture.await();
        }

        assertThat(changes.get(0).after()).containsEntry("nothing", "***").containsEntry("bin", "ab".getBytes(UTF_8));
        assertThat(changes.get(0).key() + " " + changes.get(0).after()).doesNotContain("secret");
    }

    @ParameterizedTest
    @CsvSource({
        "column.mask.with.3.chars=public.t.id, which is in the table's key",
        "column.truncate.to.2.chars=public.t.(cut|n), '[public.t.n], which is neither text nor bytea'",
        "column.mask.hash.MD5.with.salt.pepper=public.t.n, '[column.mask.hash.MD5.with.salt.<salt>] matches column [public.t.n], which is not text'"
    })
    void aMaskThatCannotHoldStopsTheConnectorBeforeAnyRecord(String rule, String message) {
        assertThat(connector.set(rule).failure()).contains(message).doesNotContain("pepper");
        assertThat(connector.records()).isEmpty();
    }
}
