package io.tailrace.pg.internal.config;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.tailrace.pg.internal.failure.Failure;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.postgresql.PGProperty;

/** What becomes of a key that is not a {@link Key}. None that could change the output is ever ignored. */
final class OtherKeys {
    static final String PRODUCER = "producer.override.";
    static final String TOPIC_CREATION = "topic.creation.";
    static final String OVERRIDES = "snapshot.select.statement.overrides.";
    static final List<String> DRIVER = List.of("database.", "driver.");

    private static final Set<String> DECLARED =
            Stream.of(Key.values()).map(Key::text).collect(toSet());

    /** These tune Debezium's or Connect's machinery, or ask for what happens anyway. */
    private static final Set<String> NO_EFFECT = words("""
            connection.validation.timeout.ms custom.metric.tags custom.sanitize.pattern
            database.history database.server.id errors.log.enable errors.log.include.messages errors.retry.delay.max.ms
            errors.retry.timeout executor.shutdown.timeout.ms include.schema.changes
            include.unknown.datatypes lsn.flush.timeout.action lsn.flush.timeout.ms
            max.batch.size max.queue.size max.queue.size.in.bytes offset.flush.interval.ms offset.flush.timeout.ms
            poll.interval.ms query.fetch.size retriable.restart.connector.wait.ms schema.history.internal
            schema.refresh.mode snapshot.delay.ms snapshot.isolation.mode
            snapshot.locking.mode snapshot.max.threads.multiplier
            snapshot.tables.order.by.row.count statistics.metrics.enabled status.update.interval.ms streaming.delay.ms
            incremental.snapshot.watermarking.strategy read.only
            table.ignore.builtin tasks.max topic.cache.size config.providers config.action.reload
            """);

    private static final Pattern NO_EFFECT_FAMILY =
            Pattern.compile("(database\\.history|schema\\.history\\.internal|config\\.providers)\\..+");

    /** Features that Tailrace lacks, each with the value that turns it off, if it has one. */
    private static final Map<String, String> ONLY_OFF =
            words("""
            column.propagate.source.type= converters= database.initial.statements= datatype.propagate.source.type=
            errors.tolerance=none event.converting.failure.handling.mode=fail event.processing.failure.handling.mode=fail
            exactly.once.support=requested extended.headers.enabled=false field.name.adjustment.mode=none
            flush.lsn.source=true header.converter=
            include.schema.comments=false key.converter.decimal.format=base64
            key.converter.replace.null.with.default=false lsn.flush.mode=connector
            notification.enabled.channels= post.processors= predicates=
            replica.identity.autoset.values= sanitize.field.names=false
            schema.name.adjustment.mode=none
            slot.drop.on.stop=false slot.failover=false slot.stream.params=
            snapshot.query.mode=select_all
            topic.naming.strategy=io.debezium.schema.SchemaTopicNamingStrategy transforms=
            value.converter.decimal.format=base64 value.converter.replace.null.with.default=false
            xmin.fetch.interval.ms=0
            """).stream().map(setting -> setting.split("=", 2)).collect(toMap(pair -> pair[0], pair -> pair[1]));

    private static final Pattern UNSUPPORTED_FAMILY = Pattern.compile("(transforms|predicates|signal|notification"
            + "|column\\.mask|column\\.truncate|snapshot\\.select\\.statement\\.overrides)\\..+");

    /** Driver properties that capture sets itself. */
    private static final Set<String> RESERVED = words("""
            assumeMinServerVersion binaryTransfer loginTimeout preferQueryMode replication socketFactory
            socketFactoryArg socketTimeout PGHOST PGPORT PGDBNAME
            """);

    private OtherKeys() {}

    private static Set<String> words(String text) {
        return Set.of(text.strip().split("\\s+"));
    }

    /** Today's name for a key that Debezium has renamed. */
    static String currentName(String key) {
        return switch (key) {
            case "database.server.name" -> Key.TOPIC_PREFIX.text();
            case "toasted.value.placeholder" -> Key.PLACEHOLDER.text();
            default ->
                key.replaceFirst("^(schema|table|column)\\.whitelist$", "$1.include.list")
                        .replaceFirst("^(schema|table|column)\\.blacklist$", "$1.exclude.list");
        };
    }

    static boolean isDeclared(String key) {
        return DECLARED.contains(key);
    }

    static boolean hasNoEffect(String key) {
        return NO_EFFECT.contains(key) || NO_EFFECT_FAMILY.matcher(key).matches() || ONLY_OFF.containsKey(key);
    }

    /** Refuses a key that is unknown, or that asks for what Tailrace does not do. */
    static void check(String key, String value) {
        String off = ONLY_OFF.get(key);
        if (UNSUPPORTED_FAMILY.matcher(key).matches()
                && !hasNoEffect(key)
                && !isDeclared(key)
                && !key.startsWith(OVERRIDES)) {
            throw Failure.fatal("[" + key + "] is not supported, and ignoring it would change the records; remove it");
        }
        if (off != null && !value.isEmpty() && !value.equalsIgnoreCase(off)) {
            throw Failure.fatal("[" + key + "] is not supported" + (off.isEmpty() ? "" : " except as [" + off + "]")
                    + ", and is never ignored; remove it");
        }
        if (!isDeclared(key) && !hasNoEffect(key) && !isPassedOn(key)) {
            throw Failure.fatal("[" + key + "] is not a known setting; "
                    + Spelling.closest(key, known())
                            .map(near -> "did you mean [" + near + "]?")
                            .orElse("remove it"));
        }
    }

    private static boolean isPassedOn(String key) {
        if (key.startsWith(PRODUCER)) {
            // Plug-ins for logins and metrics have settings of their own, so only a near miss is refused.
            String name = key.substring(PRODUCER.length());
            return ProducerConfig.configNames().contains(name)
                    || Spelling.closest(name, ProducerConfig.configNames()).isEmpty();
        }
        return key.startsWith(TOPIC_CREATION)
                || key.startsWith(OVERRIDES)
                || driverKeys().anyMatch(key::equals);
    }

    private static Stream<String> driverKeys() {
        return Stream.of(PGProperty.values())
                .map(PGProperty::getName)
                .filter(name -> !RESERVED.contains(name))
                .flatMap(name -> DRIVER.stream().map(prefix -> prefix + name));
    }

    private static List<String> known() {
        return Stream.of(
                        DECLARED.stream(),
                        NO_EFFECT.stream(),
                        ONLY_OFF.keySet().stream(),
                        driverKeys(),
                        ProducerConfig.configNames().stream().map(name -> PRODUCER + name))
                .flatMap(Function.identity())
                .toList();
    }
}
