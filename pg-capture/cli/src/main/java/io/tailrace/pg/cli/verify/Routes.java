package io.tailrace.pg.cli.verify;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the table that a record belongs to, among those that can be judged. */
final class Routes {
    private final Map<String, Map<String, Subject>> tablesByTopic = new HashMap<>();
    private final Set<String> sharedTopics;

    Routes(List<Subject> subjects, Set<String> sharedTopics) {
        this.sharedTopics = sharedTopics;
        for (Subject subject : Subject.judged(subjects)) {
            tablesByTopic
                    .computeIfAbsent(subject.topic(), topic -> new HashMap<>())
                    .put(subject.table().qualifiedName(), subject);
        }
    }

    Set<String> topics() {
        return tablesByTopic.keySet();
    }

    Collection<Subject> tablesOf(String topic) {
        return requireNonNull(tablesByTopic.get(topic)).values();
    }

    /** Whether it has several tables, and no tag in its keys to tell them apart. */
    boolean isMixed(String topic) {
        Collection<Subject> tables = tablesOf(topic);
        return sharedTopics.contains(topic)
                && (tables.stream().map(Subject::tag).distinct().count() < tables.size()
                        || tables.iterator().next().tag().isEmpty());
    }

    /** The table that a record's key or value names, or else its topic's own. Null if that is not being verified. */
    @Nullable
    Subject find(String topic, @Nullable RecordKey key, @Nullable String namedInValue) {
        String table = key != null && key.table() != null ? key.table() : namedInValue;
        if (table != null) {
            return requireNonNull(tablesByTopic.get(topic)).get(table);
        }
        if (isMixed(topic)) {
            throw new JsonText.Unreadable("does not say which of the topic's tables it belongs to");
        }
        return tablesOf(topic).stream()
                .filter(subject -> key == null
                        || key.columns().entrySet().containsAll(subject.tag().entrySet()))
                .findFirst()
                .orElse(null);
    }

    void refuse(String topic, String why) {
        tablesOf(topic).forEach(table -> table.refuse(why));
    }
}
