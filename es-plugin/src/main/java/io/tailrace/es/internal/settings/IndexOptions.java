package io.tailrace.es.internal.settings;

import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.elasticsearch.common.settings.Setting;
import org.elasticsearch.common.settings.Setting.Property;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.IndexSettings;

/** An index's {@code index.cdc.*} settings. Text that is not set is empty. */
public record IndexOptions(
        boolean enabled, String topic, String keyPath, List<String> excludedPaths, String alias, boolean stubs) {

    private static final Property[] LIVE = {Property.IndexScope, Property.Dynamic};
    private static final Pattern TOPIC_NAME = Pattern.compile("(?!\\.{1,2}$)[a-zA-Z0-9._-]{0,249}");

    private static final Setting<String> TOPIC = new Setting<>("index.cdc.topic", "", IndexOptions::topicName, LIVE);
    private static final Setting<Boolean> ENABLED =
            new Setting<>("index.cdc.enabled", "false", IndexOptions::isEnabled, new CanCapture(), LIVE);
    private static final Setting<String> KEY_PATH =
            new Setting<>("index.cdc.pk.column", "", text -> path("index.cdc.pk.column", text), LIVE);
    private static final Setting<List<String>> EXCLUDED_PATHS = Setting.listSetting(
            "index.cdc.exclude.columns", List.of(), text -> path("index.cdc.exclude.columns", text), LIVE);
    private static final Setting<String> ALIAS = Setting.simpleString("index.cdc.alias", LIVE);
    private static final Setting<Boolean> STUBS =
            new Setting<>("index.cdc.oversize.handling", "stop", IndexOptions::isStub, LIVE);

    public static final List<Setting<?>> SETTINGS = List.of(ENABLED, TOPIC, KEY_PATH, EXCLUDED_PATHS, ALIAS, STUBS);

    public static IndexOptions of(Settings settings) {
        return new IndexOptions(
                ENABLED.get(settings),
                TOPIC.get(settings),
                KEY_PATH.get(settings),
                EXCLUDED_PATHS.get(settings).stream()
                        .filter(path -> !path.isEmpty())
                        .toList(),
                ALIAS.get(settings),
                STUBS.get(settings));
    }

    /** These options with another topic, for a backlog whose index no longer names one. */
    public IndexOptions withTopic(String lastTopic) {
        return new IndexOptions(enabled, lastTopic, keyPath, excludedPaths, alias, stubs);
    }

    private static String topicName(String text) {
        String topic = text.strip();
        if (!TOPIC_NAME.matcher(topic).matches()) {
            throw Refusal.of("index.cdc.topic", text, "up to 249 letters, digits, dots, underscores and hyphens");
        }
        return topic;
    }

    private static String path(String setting, String text) {
        String path = text.strip();
        if (path.startsWith(".")
                || path.endsWith(".")
                || path.contains("..")
                || path.contains("*")
                || path.contains(",")) {
            throw Refusal.of(setting, text, "a field's path such as [author.name], with no wildcard");
        }
        return path;
    }

    private static boolean isEnabled(String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "true" -> true;
            case "false" -> false;
            default -> throw Refusal.of("index.cdc.enabled", text, "[true] or [false]");
        };
    }

    private static boolean isStub(String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "stub" -> true;
            case "stop" -> false;
            default -> throw Refusal.of("index.cdc.oversize.handling", text, "[stop] or [stub]");
        };
    }

    private static final class CanCapture implements Setting.Validator<Boolean> {
        /** Absent while a request is checked by itself, before a template has added what it lacks. */
        private static final Setting<String> CREATED = Setting.simpleString("index.version.created");

        @Override
        public void validate(Boolean enabled) {}

        @Override
        public void validate(Boolean enabled, Map<Setting<?>, Object> others) {
            if (enabled && "".equals(others.get(TOPIC)) && !"".equals(others.get(CREATED))) {
                throw new IllegalArgumentException("[index.cdc.enabled] is true, so [index.cdc.topic] must be set");
            }
            if (enabled && Boolean.FALSE.equals(others.get(IndexSettings.INDEX_SOFT_DELETES_SETTING))) {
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
