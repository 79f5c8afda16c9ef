package io.tailrace.pg.connect.internal.pipeline;

import static io.tailrace.pg.connect.internal.pipeline.PipelineKeys.HEADER_CONVERTER;
import static io.tailrace.pg.connect.internal.pipeline.PipelineKeys.KEY_CONVERTER;
import static io.tailrace.pg.connect.internal.pipeline.PipelineKeys.PREDICATES;
import static io.tailrace.pg.connect.internal.pipeline.PipelineKeys.SCHEMAS;
import static io.tailrace.pg.connect.internal.pipeline.PipelineKeys.TRANSFORMS;
import static io.tailrace.pg.connect.internal.pipeline.PipelineKeys.VALUE_CONVERTER;
import static java.util.Objects.requireNonNullElse;

import io.tailrace.pg.internal.config.Placeholders;
import io.tailrace.pg.internal.config.SettingProblems;
import io.tailrace.pg.internal.config.Spelling;
import io.tailrace.pg.transforms.ExtractNewRecordState;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** A connector's settings, parted into the engine's and those of its transforms and converters. */
public final class PipelineSettings {
    static final String JSON = "org.apache.kafka.connect.json.JsonConverter";

    /** Options of the JSON converter that the engine's own JSON already obeys. */
    private static final Set<String> OBEYED =
            Set.of("decimal.format=base64", "replace.null.with.default=false", "replace.null.with.default=true");

    private static final Set<String> JSON_OPTIONS = Set.of(
            SCHEMAS,
            "schemas.cache.size",
            "decimal.format",
            "replace.null.with.default",
            "schema.content",
            "plugin.version");

    private static final Pattern HIDES_NOTHING = Pattern.compile(
            ".*\\.(ExtractNewRecordState|(Regex|Timestamp|ByLogicalTable|ToLogicalTopic)Router|ValueToKey|predicates\\.\\w+"
                    + "|(InsertField|TimestampConverter|Cast|Flatten|SetSchemaMetadata)\\$(Key|Value))");

    private final Map<String, String> engine = new HashMap<>();
    private final Map<String, String> own = new TreeMap<>();

    private final SettingProblems problems;

    /** As the other constructor, but it throws the first problem. */
    public PipelineSettings(Map<String, String> written) {
        this(written, new SettingProblems());
        problems.throwIfAny();
    }

    /** Divides the settings as they were written, and fills in the placeholders of those that are not the engine's. */
    public PipelineSettings(Map<String, String> written, SettingProblems problems) {
        this.problems = problems;
        new TreeMap<>(written).forEach((writtenKey, value) -> {
            String key = writtenKey.strip();
            if (PipelineKeys.owns(key)) {
                problems.attempt(key, () -> Placeholders.fill(key, value, System::getenv))
                        .ifPresent(filled -> own.put(key, key.endsWith("password") ? filled : filled.strip()));
            } else {
                PipelineKeys.meantBy(key)
                        .ifPresentOrElse(meant -> noteMisspelt(key, meant), () -> engine.put(writtenKey, value));
            }
        });
        dropUnlisted(TRANSFORMS);
        dropUnlisted(PREDICATES);
        for (String converter : List.of(KEY_CONVERTER, VALUE_CONVERTER)) {
            // The engine needs to know of JSON's schemas in any case, since it writes the stubs.
            if (isJson(converter)) {
                dropStrayOptions(converter);
                List.of(converter, converter + '.' + SCHEMAS).stream()
                        .filter(own::containsKey)
                        .forEach(key -> engine.put(key, own.get(key)));
            }
        }
    }

    /** A transform or a predicate may mask or filter, and a converter does not. */
    private void noteMisspelt(String key, String meant) {
        if (meant.startsWith(TRANSFORMS) || meant.startsWith(PREDICATES)) {
            problems.add(key, "[" + key + "] is not a known setting; did you mean [" + meant + "]?");
        } else {
            problems.warn("[" + key + "] is not a known setting, and is ignored; did you mean [" + meant + "]?");
        }
    }

    /** Leaves out what the JSON converter would ignore, such as the address of a schema registry. */
    private void dropStrayOptions(String converter) {
        for (String option : PipelineKeys.under(own, converter).keySet()) {
            if (!JSON_OPTIONS.contains(option)) {
                own.remove(converter + '.' + option);
                problems.warn(
                        "[" + converter + '.' + option + "] is not an option of the JSON converter, and is ignored; "
                                + Spelling.closest(option, JSON_OPTIONS)
                                        .map(near -> "did you mean [" + converter + '.' + near + "]?")
                                        .orElse("remove it"));
            }
        }
    }

    /**
     * Leaves out the options of an alias that is not listed, as Kafka Connect does. But a transform that may mask or filter
     * must not go unnoticed if it was left off the list.
     */
    private void dropUnlisted(String family) {
        List<String> aliases = PipelineKeys.aliases(own, family);
        Map<String, String> options = PipelineKeys.under(own, family);
        for (String key : options.keySet()) {
            if (aliases.stream().anyMatch(alias -> key.startsWith(alias + '.'))) {
                continue;
            }
            String message = "[" + family + '.' + key + "] belongs to none of " + aliases;
            String remedy = "; correct it, list its alias in [" + family + "], or remove it";
            String type = options.getOrDefault(key.replaceFirst("\\..*", "") + ".type", "");
            if (HIDES_NOTHING.matcher(type).matches()) {
                own.remove(family + '.' + key);
                problems.warn(message + ", and is ignored" + remedy);
            } else {
                problems.add(family + '.' + key, message + remedy);
            }
        }
    }

    /** The settings for the engine's {@code ConnectorConfig}. */
    public Map<String, String> engine() {
        return engine;
    }

    /** Whether the engine writes these records by itself, straight from PostgreSQL's bytes. */
    public boolean isDirect() {
        return PipelineKeys.aliases(own, TRANSFORMS).isEmpty() && hasPlainConverters();
    }

    /** Whether the transforms and converters make of an insert or an update just the JSON of its new row. */
    boolean onlyFlattens() {
        List<String> aliases = PipelineKeys.aliases(own, TRANSFORMS);
        if (aliases.size() != 1 || !hasPlainConverters()) {
            return false;
        }
        Map<String, String> options = new HashMap<>(PipelineKeys.under(own, TRANSFORMS + '.' + aliases.get(0)));
        String type = requireNonNullElse(options.remove("type"), "");
        return Plugin.resolve(type).equals(ExtractNewRecordState.class.getName())
                && ExtractNewRecordState.leavesNewRowsAlone(options);
    }

    private boolean hasPlainConverters() {
        return type(HEADER_CONVERTER).isEmpty()
                && PipelineKeys.under(own, HEADER_CONVERTER).isEmpty()
                && isPlainJson(KEY_CONVERTER)
                && isPlainJson(VALUE_CONVERTER);
    }

    /** Where the problems of these settings go, those of starting their plug-ins too. */
    SettingProblems problems() {
        return problems;
    }

    /** The settings of the transforms and converters. */
    public Map<String, String> own() {
        return own;
    }

    /** A converter's class, or nothing. */
    String type(String converter) {
        return own.getOrDefault(converter, "");
    }

    boolean isJson(String converter) {
        return type(converter).isEmpty() || type(converter).equals(JSON);
    }

    boolean isPlainJson(String converter) {
        return isJson(converter)
                && PipelineKeys.under(own, converter).entrySet().stream()
                        .allMatch(option -> option.getKey().equals(SCHEMAS)
                                || option.getValue().isEmpty()
                                || OBEYED.contains(option.getKey()
                                        + '='
                                        + option.getValue().toLowerCase(Locale.ROOT)));
    }
}
