package io.tailrace.pg.transforms;

import io.tailrace.pg.connect.internal.records.RecordException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import javax.script.Bindings;
import javax.script.Compilable;
import javax.script.CompiledScript;
import javax.script.ScriptEngine;
import javax.script.ScriptEngineManager;
import javax.script.ScriptException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Header;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/** The script of a {@link Filter}. */
final class Condition {
    static final String LANGUAGE = "language";
    static final String SCRIPT = "condition";

    private static final String JSR_223 = "jsr223.";
    private static final Logger log = LogManager.getLogger(Filter.class);

    private final String text;
    private final ScriptEngine engine;
    private final @Nullable CompiledScript compiled;

    Condition(Options options) {
        text = options.getString(SCRIPT);
        engine = engine(options.getString(LANGUAGE));
        try {
            compiled = engine instanceof Compilable compiler ? compiler.compile(text) : null;
        } catch (ScriptException e) {
            throw new ConfigException(SCRIPT, text, "it does not compile: " + e.getMessage());
        }
    }

    /** The command line offers its plug-ins through the context loader. A worker has the engine beside this class. */
    private static ScriptEngine engine(String language) {
        if (!language.toLowerCase(Locale.ROOT).startsWith(JSR_223)) {
            throw new ConfigException(LANGUAGE, language, "it must start with jsr223., as jsr223.groovy does");
        }
        String name = language.substring(JSR_223.length());
        ScriptEngine engine = new ScriptEngineManager().getEngineByName(name);
        if (engine == null) {
            engine = new ScriptEngineManager(Condition.class.getClassLoader()).getEngineByName(name);
        }
        if (engine == null) {
            throw new ConfigException(
                    LANGUAGE,
                    language,
                    "no such engine is installed; put its jars (for Groovy, groovy and groovy-jsr223) in the"
                            + " connector's folder on Kafka Connect, or in one folder under --plugin-path");
        }
        return engine;
    }

    boolean test(ConnectRecord<?> record) {
        Object result;
        try {
            Bindings variables = variables(record);
            result = compiled != null ? compiled.eval(variables) : engine.eval(text, variables);
        } catch (ScriptException | RuntimeException | AssertionError e) {
            // It is no cause, since it may quote the row and a worker keeps causes in the task's status.
            log.debug("the condition threw", e);
            Throwable root = e;
            while (root.getCause() != null) {
                root = root.getCause();
            }
            throw new RecordException("the condition threw " + root.getClass().getName() + advice(record));
        }
        if (result instanceof Boolean keep) {
            return keep;
        }
        throw new RecordException("the condition gave "
                + (result == null ? "null" : "a " + result.getClass().getName()) + ", not true or false,"
                + advice(record));
    }

    private Bindings variables(ConnectRecord<?> record) {
        Map<String, Map<String, @Nullable Object>> headers = new HashMap<>();
        for (Header header : record.headers()) {
            Map<String, @Nullable Object> parts = new HashMap<>();
            parts.put("value", header.value());
            parts.put("schema", header.schema());
            headers.put(header.key(), parts);
        }
        Bindings variables = engine.createBindings();
        variables.put("key", record.key());
        variables.put("keySchema", record.keySchema());
        variables.put("value", record.value());
        variables.put("valueSchema", record.valueSchema());
        variables.put("topic", record.topic());
        variables.put("header", headers);
        return variables;
    }

    private static String advice(ConnectRecord<?> record) {
        Struct envelope = Records.envelope(record);
        String place = " on a record of topic [" + record.topic() + "]";
        if (envelope != null && envelope.get("after") == null) {
            return place + " whose [after] is null, as a delete's or a truncate's is; say what becomes of those, as in"
                    + " [value.after == null || ...]";
        }
        return place + "; correct [condition], or keep such records from it with [topic.regex]";
    }
}
