package io.tailrace.pg.transforms;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** A regular expression for a whole name, and what replaces a name that matches. */
record Renaming(Pattern pattern, String replacement) {
    /** Refuses a replacement that would fail at the first match. */
    static Renaming of(Options options, String regexOption, String replacementOption) {
        String regex = options.getString(regexOption);
        String replacement = options.text(replacementOption);
        if (replacement == null) {
            throw new ConfigException(
                    "[" + replacementOption + "] is missing; set it along with [" + regexOption + "]");
        }
        try {
            // With an empty alternative the expression matches at once, and has the same groups.
            String unused = Pattern.compile("|" + regex).matcher("").replaceFirst(replacement);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new ConfigException(
                    replacementOption, replacement, "it does not fit [" + regexOption + "]: " + e.getMessage());
        }
        return new Renaming(Pattern.compile(regex), replacement);
    }

    /** The new name, or null if this one does not match. */
    @Nullable
    String apply(String name) {
        Matcher matcher = pattern.matcher(name);
        return matcher.matches() ? matcher.replaceFirst(replacement) : null;
    }
}
