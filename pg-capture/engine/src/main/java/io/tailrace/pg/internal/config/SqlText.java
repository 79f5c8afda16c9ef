package io.tailrace.pg.internal.config;

import java.util.Optional;
import org.postgresql.core.Parser;

/** SQL that a user wrote, to stand inside a statement of capture's own. */
public final class SqlText {
    /** Completes "must be ...". */
    public static final String RULE =
            "one piece of SQL, with its parentheses and quotes closed and no semicolon inside";

    private SqlText() {}

    /** The text in parentheses, less a last semicolon. Nothing if it could reach outside them. */
    public static Optional<String> enclosed(String written) {
        String text = written.strip().replaceFirst(";$", "");
        // The line feed ends a last comment.
        char[] sql = ("(" + text + "\n)").toCharArray();
        int depth = 0;
        for (int i = 0; i < sql.length && !text.isBlank(); i++) {
            switch (sql[i]) {
                case '\'' -> i = Parser.parseSingleQuotes(sql, i, true);
                case '"' -> i = Parser.parseDoubleQuotes(sql, i);
                case '$' -> i = Parser.parseDollarQuotes(sql, i);
                case '-' -> i = Parser.parseLineComment(sql, i);
                case '/' -> i = Parser.parseBlockComment(sql, i);
                case '(' -> depth++;
                case ')' -> {
                    if (--depth == 0) {
                        return i == sql.length - 1 ? Optional.of(new String(sql)) : Optional.empty();
                    }
                }
                case ';', '\0' -> {
                    return Optional.empty();
                }
                default -> {}
            }
        }
        return Optional.empty();
    }
}
