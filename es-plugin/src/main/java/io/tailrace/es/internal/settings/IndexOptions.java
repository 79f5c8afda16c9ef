package io.tailrace.es.internal.settings;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.elasticsearch.common.settings.Setting;
import org.elasticsearch.common.settings.Setting.Property;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.IndexSettings;

/** An index's {@code index.cdc.*} settings. Text that is not set is empty. */
public record IndexOptions(
        boolean enabled, boolean paused, String topic, Records records, Snapshots snapshots, History history) {

    /** What goes into a record. */
    public record Records(
            String keyPath,
            List<String> includedPaths,
            List<String> excludedPaths,
            String alias,
            boolean stubs,
            boolean tombstones) {}

    /**
     * When and how fast the documents that exist are published.
     *
     * @param documentsPerSecond for each shard, or 0 for no limit
     * @param request a token, each new value of which asks every shard for a backfill
     */
    public record Snapshots(boolean initial, long documentsPerSecond, String request) {}

    /**
     * How much a shard's backlog may hold on disk. A size of 0 is off.
     *
     * @param skipRequest a token, each new value of which asks every shard that has a gap to go on after it
     */
    public record History(long warnBytes, long maxBytes, String skipRequest) {}

    public static final String SNAPSHOT_REQUEST_KEY = "index.cdc.snapshot.request";
    public static final String SKIP_REQUEST_KEY = "index.cdc.skip.request";

    private static final String PREFIX = "index.cdc.";
    private static final Property[] LIVE = {Property.IndexScope, Property.Dynamic};
    private static final Pattern TOPIC_NAME = Pattern.compile("(?!\\.{1,2}$)[a-zA-Z0-9._-]{0,249}");
    private static final Pattern TOKEN = Pattern.compile("[\\w-]{0,64}");

    static final Setting<String> TOPIC = setting(
            "topic",
            "",
            text -> Values.matching(
                    PREFIX + "topic", text, TOPIC_NAME, "up to 249 letters, digits, dots, underscores and hyphens"));
    private static final Setting<Boolean> ENABLED = new Setting<>(
            PREFIX + "enabled",
            "false",
            text -> Values.choice(PREFIX + "enabled", text, "false", "true").equals("true"),
            new CanCapture(),
            LIVE);
    private static final Setting<Boolean> PAUSED = either("paused", "false", "true");
    private static final Setting<String> KEY_PATH = setting("pk.column", "", text -> path("pk.column", text));
    private static final Setting<List<String>> INCLUDED_PATHS = paths("include.columns");
    private static final Setting<List<String>> EXCLUDED_PATHS = paths("exclude.columns");
    private static final Setting<String> ALIAS = setting("alias", "", Function.identity());
    private static final Setting<Boolean> STUBS = either("oversize.handling", "stop", "stub");
    private static final Setting<Boolean> TOMBSTONES = either("tombstones", "false", "true");
    private static final Setting<Boolean> INITIAL_SNAPSHOT = either("snapshot.mode", "never", "initial");
    private static final Setting<Long> SNAPSHOT_RATE = setting(
            "snapshot.max.rate", "0", text -> Values.number(PREFIX + "snapshot.max.rate", text, 0, Integer.MAX_VALUE));
    private static final Setting<String> SNAPSHOT_REQUEST = token(SNAPSHOT_REQUEST_KEY);
    private static final Setting<Long> HISTORY_WARN = size("history.warn.size", "1gb");
    private static final Setting<Long> HISTORY_MAX = size("history.max.size", "0");
    private static final Setting<String> SKIP_REQUEST = token(SKIP_REQUEST_KEY);

    public static final List<Setting<?>> SETTINGS = List.of(
            ENABLED,
            PAUSED,
            TOPIC,
            KEY_PATH,
            INCLUDED_PATHS,
            EXCLUDED_PATHS,
            ALIAS,
            STUBS,
            TOMBSTONES,
            INITIAL_SNAPSHOT,
            SNAPSHOT_RATE,
            SNAPSHOT_REQUEST,
            HISTORY_WARN,
            HISTORY_MAX,
            SKIP_REQUEST);

    public static IndexOptions of(Settings settings) {
        return new IndexOptions(
                ENABLED.get(settings),
                PAUSED.get(settings),
                TOPIC.get(settings),
                new Records(
                        KEY_PATH.get(settings),
                        Values.present(INCLUDED_PATHS.get(settings)),
                        Values.present(EXCLUDED_PATHS.get(settings)),
                        ALIAS.get(settings),
                        STUBS.get(settings),
                        TOMBSTONES.get(settings)),
                new Snapshots(
                        INITIAL_SNAPSHOT.get(settings), SNAPSHOT_RATE.get(settings), SNAPSHOT_REQUEST.get(settings)),
                new History(HISTORY_WARN.get(settings), HISTORY_MAX.get(settings), SKIP_REQUEST.get(settings)));
    }

    private static <T> Setting<T> setting(String name, String fallback, Function<String, T> parser) {
        return new Setting<>(PREFIX + name, fallback, parser, LIVE);
    }

    private static Setting<Boolean> either(String name, String no, String yes) {
        return setting(
                name, no, text -> Values.choice(PREFIX + name, text, no, yes).equals(yes));
    }

    private static Setting<Long> size(String name, String fallback) {
        return setting(name, fallback, text -> Values.bytes(PREFIX + name, text, 0, Long.MAX_VALUE));
    }

    private static Setting<String> token(String key) {
        return new Setting<>(key, "", text -> Values.matching(key, text, TOKEN, "up to 64 letters and digits"), LIVE);
    }

    private static Setting<List<String>> paths(String name) {
        return Setting.listSetting(PREFIX + name, List.of(), text -> path(name, text), LIVE);
    }

    private static String path(String name, String text) {
        String path = text.strip();
        if (path.startsWith(".")
                || path.endsWith(".")
                || path.contains("..")
                || path.contains("*")
                || path.contains(",")) {
            throw Values.refusal(PREFIX + name, text, "a field's path such as [author.name], with no wildcard");
        }
        return path;
    }

    private static final class CanCapture implements Setting.Validator<Boolean> {
        /** Absent while a request is checked by itself, before a template has added what it lacks. */
        private static final Setting<String> CREATED = Setting.simpleString("index.version.created");

        @Override
        public void validate(Boolean enabled) {}

        @Override
        public void validate(Boolean enabled, Map<Setting<?>, Object> others) {
            if (!enabled || "".equals(others.get(CREATED))) {
                return;
            }
            if ("".equals(others.get(TOPIC))) {
                throw new IllegalArgumentException("[index.cdc.enabled] is true, so [index.cdc.topic] must be set");
            }
            if (Boolean.FALSE.equals(others.get(IndexSettings.INDEX_SOFT_DELETES_SETTING))) {
                throw new IllegalArgumentException("[index.cdc.enabled] needs the history that"
                        + " [index.soft_deletes.enabled] keeps; reindex into an index that has it");
            }
        }

        @Override
        public Iterator<Setting<?>> settings() {
            return List.<Setting<?>>of(TOPIC, CREATED, IndexSettings.INDEX_SOFT_DELETES_SETTING)
                    .iterator();
        }
    }
}
