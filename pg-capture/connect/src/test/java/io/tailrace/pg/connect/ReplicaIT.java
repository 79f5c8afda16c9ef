package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.Brokers.KAFKA;

import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.MavenArtifacts;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import io.tailrace.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The two files of {@code examples/connect} keep a second PostgreSQL equal to the first. */
@Tag("long")
class ReplicaIT {
    @Test
    void theExampleReplicates(@TempDir Path sink) throws IOException {
        installSink(sink);
        try (PostgresServer first = new PostgresServer();
                PostgresServer second = new PostgresServer();
                ConnectWorker worker =
                        new ConnectWorker(KAFKA, Project.version("kafka"), Map.of("group.id", "replica"), sink)) {
            PostgresDatabase shop = first.createDatabase("shop");
            shop.execute("""
                    CREATE TABLE books (id int PRIMARY KEY, title text NOT NULL, price numeric(8, 2), cover bytea);
                    CREATE TABLE orders (id uuid PRIMARY KEY, book int, placed timestamptz, due date, paid boolean);
                    INSERT INTO books VALUES (1, 'Dune', 9.99, '\\x00ff'), (2, 'Émile', NULL, NULL), (3, 'Emma', 5, '');
                    CREATE ROLE cdc LOGIN REPLICATION; GRANT SELECT ON books, orders TO cdc;
                    CREATE PUBLICATION dbz_publication FOR TABLE books, orders""");
            PostgresDatabase replica = second.createDatabase("replica");
            replica.execute("CREATE ROLE replicator LOGIN; GRANT CREATE ON SCHEMA public TO replicator");

            worker.request("POST", "", example("source.json").replace("5432", "" + first.port()));
            worker.awaitStreaming("shop");
            shop.execute(
                    "INSERT INTO orders VALUES (md5('')::uuid, 1, '2024-05-22 10:00:00.123456Z', '2024-06-01', true)");
            shop.awaitCaughtUp("shop");
            worker.request("POST", "", example("replica.json").replace("5433", "" + second.port()));
            awaitEqual(worker, shop, replica);

            shop.execute(
                    "UPDATE books SET price = 12.50 WHERE id = 2; DELETE FROM books WHERE id = 3",
                    "UPDATE books SET id = 7 WHERE id = 1; UPDATE orders SET book = 7, paid = NULL",
                    "ALTER TABLE books ADD pages int; INSERT INTO books VALUES (8, 'Ulysses', 20, NULL, 730)");
            awaitEqual(worker, shop, replica);
        }
    }

    /** The sink looks for Jackson's modules and finds the worker's, so it must use the worker's Jackson too. */
    static void installSink(Path folder) throws IOException {
        try (Stream<Path> jars =
                Files.list(MavenArtifacts.libraries("io.debezium:debezium-connector-jdbc:3.5.0.Final"))) {
            for (Path jar : jars.toList()) {
                if (!jar.getFileName().toString().startsWith("jackson-")) {
                    Files.copy(jar, folder.resolve(jar.getFileName()));
                }
            }
        }
    }

    static String example(String name) throws IOException {
        return Files.readString(Project.root().resolve("examples/connect").resolve(name));
    }

    static void awaitEqual(ConnectWorker worker, PostgresDatabase shop, PostgresDatabase replica) {
        worker.await(
                "the replica has the same rows",
                () -> Stream.of("books", "orders")
                        .map(table -> "SELECT t::text FROM " + table + " t ORDER BY id")
                        .allMatch(query -> shop.rows(query).equals(replica.rows(query))));
    }
}
