package io.tailrace.es.internal.compat;

import java.lang.reflect.Field;
import org.apache.lucene.document.NumericDocValuesField;
import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.engine.InternalEngine;

/** The usual engine, which shows its subclasses the field that it marks dead documents with, as OpenSearch 3 does. */
abstract class SoftDeletesEngine extends InternalEngine {
    private static final Field PRIVATE_FIELD = privateField();

    protected final NumericDocValuesField softDeletesField;

    SoftDeletesEngine(EngineConfig config) {
        super(config);
        try {
            softDeletesField = (NumericDocValuesField) PRIVATE_FIELD.get(this);
        } catch (IllegalAccessException e) {
            throw new LinkageError("the engine's field was made accessible, and is not", e);
        }
    }

    private static Field privateField() {
        Field[] found = new Field[1];
        Privileges.run(() -> {
            try {
                found[0] = InternalEngine.class.getDeclaredField("softDeletesField");
                found[0].setAccessible(true);
            } catch (NoSuchFieldException e) {
                throw new LinkageError(
                        "this node's engine has no [softDeletesField]; build the plugin for the node's version", e);
            }
        });
        return found[0];
    }
}
