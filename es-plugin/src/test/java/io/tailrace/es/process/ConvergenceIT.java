package io.tailrace.es.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchCluster;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.Rest;
import io.tailrace.testkit.Unprivileged;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Three real nodes on default settings. While Kafka is down, a backlog goes through force-merges, a relocation, a crash
 * and a promotion. The client talks to node-0. Another seed is given as {@code -Dworkload.seed}.
 */
@Tag("long")
class ConvergenceIT {
    private static final String NODES = "routing.allocation.include._name";
    private static final long SEED = Long.getLong("workload.seed", 1);

    @Test
    @Tag("majors")
    void theTopicAppliedByKeyEqualsTheIndex() {
        run(node -> {}, catalog -> {
            assertThat(catalog.applied())
                    .as("seed %d", SEED)
                    .hasSizeGreaterThan(50)
                    .isEqualTo(catalog.searched());
            assertThat(catalog.index.readAll())
                    .anyMatch(record -> record.headers().containsKey("cdc.replayed"))
                    .anyMatch(record -> record.headers().containsKey("cdc.snapshot"));
            catalog.index.awaitState("streaming");
            catalog.index.eventually("the old versions are let go", () -> {
                catalog.index.mergeAwayHistory();
                return catalog.index
                                .rest()
                                .get(catalog.index.path("/_stats"))
                                .at("/_all/total/docs/deleted")
                                .asInt()
                        == 0;
            });
        });
    }

    @Test
    void withoutTheRetentionPolicyItDoesNot() {
        run(
                ConvergenceIT::removeRetentionPolicy,
                catalog -> assertThat(catalog.applied().keySet())
                        .as("keys that were never deleted")
                        .anyMatch(Predicate.not(catalog.searched()::containsKey)));
    }

    private static void run(Consumer<ElasticsearchNode> preparation, Consumer<Catalog> check) {
        try (KafkaBroker kafka = new KafkaBroker(Map.of(
                        "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                        "allow.everyone.if.no.acl.found", "true"));
                ElasticsearchCluster cluster = new ElasticsearchCluster(
                        3, Map.of("indices.cdc.bootstrap.servers", kafka.address()), preparation)) {
            Rest rest = cluster.node(0).rest();
            List<Catalog> catalogs = List.of(
                    new Catalog(index(rest, kafka, "keyed", "sku"), true, SEED),
                    new Catalog(index(rest, kafka, "routed", ""), false, SEED));
            List<TestIndex> indices =
                    catalogs.stream().map(catalog -> catalog.index).toList();
            Runnable writeAndMerge = () -> {
                for (int request = 0; request < 3; request++) {
                    catalogs.forEach(catalog -> catalog.write(60));
                    indices.forEach(TestIndex::flush);
                }
                indices.forEach(TestIndex::mergeAwayHistory);
            };

            for (int request = 0; request < 3; request++) {
                catalogs.forEach(catalog -> catalog.write(200));
            }
            enableWithoutTheRightToTransactions(kafka, indices);
            writeAndMerge.run();
            indices.forEach(TestIndex::delivered);

            kafka.process().kill();
            writeAndMerge.run();
            place(indices, "node-1");
            writeAndMerge.run();
            cluster.node(1).process().kill();
            cluster.start();
            rest.get("/_cluster/health?wait_for_nodes=3&wait_for_status=green&master_timeout=120s&timeout=120s");
            writeAndMerge.run();
            place(indices, "node-0", "node-1");
            writeAndMerge.run();
            cluster.node(1).process().kill();
            rest.get("/_cluster/health?wait_for_nodes=2&master_timeout=120s&timeout=120s");
            indices.forEach(index -> index.awaitCopiesOn("node-0"));
            place(indices, "node-0", "node-2");
            writeAndMerge.run();

            kafka.restart();
            catalogs.forEach(catalog -> catalog.write(60));
            catalogs.forEach(check);
        }
    }

    private static TestIndex index(Rest rest, KafkaBroker kafka, String name, String keyColumn) {
        kafka.createTopic(name, 3);
        return TestIndex.captured(
                rest,
                kafka,
                name,
                NODES,
                "node-2",
                "number_of_shards",
                2,
                "cdc.enabled",
                false,
                "cdc.pk.column",
                keyColumn,
                "cdc.snapshot.mode",
                "initial",
                "soft_deletes.retention_lease.period",
                "8s");
    }

    private static void enableWithoutTheRightToTransactions(KafkaBroker kafka, List<TestIndex> indices) {
        AclBinding denial = new AclBinding(
                new ResourcePattern(ResourceType.TRANSACTIONAL_ID, "*", PatternType.LITERAL),
                new AccessControlEntry("User:ANONYMOUS", "*", AclOperation.ALL, AclPermissionType.DENY));
        kafka.admin(admin -> admin.createAcls(List.of(denial)).all());
        indices.forEach(index -> index.set("cdc.enabled", true));
        TestIndex first = indices.get(0);
        first.eventually(
                "capture names the rights",
                () -> first.stats().path("error").asText().contains("Kafka denies"));
        assertThat(first.stats().get("state").asText()).isEqualTo("waiting");
        assertThat(first.stats().get("error").asText())
                .contains(
                        "READ, WRITE, CREATE and DESCRIBE_CONFIGS on topic [tailrace-positions]",
                        "WRITE on the transactional ids with the prefix [tailrace-positions-]",
                        "WRITE and DESCRIBE_CONFIGS on topic [keyed]");
        assertThat(first.readAll()).isEmpty();
        kafka.admin(admin -> admin.deleteAcls(List.of(denial.toFilter())).all());
    }

    private static void place(List<TestIndex> indices, String... nodes) {
        indices.forEach(index -> index.set(NODES, String.join(",", nodes), "number_of_replicas", nodes.length - 1));
        indices.forEach(index -> index.awaitCopiesOn(nodes));
    }

    /** Replaces the class in the installed jar by one that keeps nothing, so that the product needs no such switch. */
    private static void removeRetentionPolicy(ElasticsearchNode node) {
        Path work = Folders.create("control");
        Path source = Folders.write(work.resolve("RetentionMergePolicy.java"), """
                package io.tailrace.es.internal.retention;
                final class RetentionMergePolicy extends org.apache.lucene.index.FilterMergePolicy {
                    RetentionMergePolicy(org.apache.lucene.index.MergePolicy policy, java.util.function.Supplier<?> unused) {
                        super(policy);
                    }
                }""");
        Path jdk = Distribution.underTest().jdk().orElseThrow().resolve("bin");
        Path jar = node.home()
                .resolve("plugins/" + node.distribution().pluginName() + "/es-plugin-" + Project.version("tailrace")
                        + ".jar");
        ChildProcess.run(List.of(
                jdk + "/javac", "-proc:none", "-cp", node.home() + "/lib/*", "-d", work.toString(), source.toString()));
        ChildProcess.run(List.of(jdk + "/jar", "--update", "--file", jar.toString(), "-C", work.toString(), "io"));
        Unprivileged.own(node.home());
    }
}
