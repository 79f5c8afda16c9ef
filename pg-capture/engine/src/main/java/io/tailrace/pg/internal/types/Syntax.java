package io.tailrace.pg.internal.types;

import java.time.DateTimeException;
import java.util.regex.Pattern;

/**
 * The shape of a type's text. Writers and readers rely on it, so it is checked before they run. The common types are
 * checked in one pass with no allocation.
 */
@FunctionalInterface
interface Syntax {
    /** For a type whose writers and readers refuse a wrong text by themselves. */
    Syntax ANY = (text, from, to) -> true;

    /** The long words are those of a column's default. */
    Syntax BOOLEAN = (text, from, to) -> to - from == 1
            ? text[from] == 't' || text[from] == 'f'
            : Ascii.is(text, from, to, "true") || Ascii.is(text, from, to, "false");

    Syntax FLOAT = (text, from, to) -> isSpecialNumber(text, from, to) || hasOnly(text, from, to, '+', '9', 'e');
    Syntax NUMERIC = (text, from, to) -> isDecimal(text, from, to) || isSpecialNumber(text, from, to);
    Syntax MONEY = matching("-?\\$?\\d[\\d,]{0,30}(\\.\\d\\d?)?");
    Syntax BITS = (text, from, to) -> hasOnly(text, from, to, '0', '1', '0');
    Syntax BYTEA = (text, from, to) -> (to - from) % 2 == 0 && Ascii.startsWith(text, from, to, "\\x");
    Syntax UUID = matching("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    boolean fits(byte[] text, int from, int to);

    static Syntax matching(String regex) {
        Pattern pattern = Pattern.compile(regex);
        return (text, from, to) -> pattern.matcher(Ascii.string(text, from, to)).matches();
    }

    private static boolean hasOnly(byte[] text, int from, int to, char first, char last, char other) {
        int at = from;
        while (at < to && ((text[at] >= first && text[at] <= last) || text[at] == other)) {
            at++;
        }
        return at == to;
    }

    private static boolean isSpecialNumber(byte[] text, int from, int to) {
        return Ascii.is(text, from, to, "NaN")
                || Ascii.is(text, from, to, "Infinity")
                || Ascii.is(text, from, to, "-Infinity");
    }

    /** A JSON number with no exponent, which could ask for any number of digits. */
    private static boolean isDecimal(byte[] text, int from, int to) {
        int first = from < to && text[from] == '-' ? from + 1 : from;
        int point = Ascii.digitsEnd(text, first, to);
        return point > first
                && (text[first] != '0' || point == first + 1)
                && (point == to
                        || (text[point] == '.' && point + 1 < to && Ascii.digitsEnd(text, point + 1, to) == to));
    }

    /** The type, with one error for any text that is not its own. The error leaves out the text, which is a row's. */
    default ColumnType guard(String name, ColumnType type) {
        Encoding debezium = type.debezium();
        return new ColumnType(
                new Encoding(debezium.schema(), guard(name, debezium.writer()), debezium.zero(), debezium.quirk()),
                guard(name, type.plain()),
                guard(name, type.java()));
    }

    private ValueWriter guard(String name, ValueWriter writer) {
        if (writer.equals(ValueWriter.TEXT)) {
            return writer;
        }
        return (text, from, to, out) -> {
            try {
                check(text, from, to);
                writer.write(text, from, to, out);
            } catch (IllegalArgumentException | ArithmeticException | DateTimeException quotesTheText) {
                throw malformed(name);
            }
        };
    }

    private ValueReader guard(String name, ValueReader reader) {
        if (reader.equals(ValueReader.TEXT)) {
            return reader;
        }
        return (text, from, to) -> {
            try {
                check(text, from, to);
                return reader.read(text, from, to);
            } catch (IllegalArgumentException | ArithmeticException | DateTimeException quotesTheText) {
                throw malformed(name);
            }
        };
    }

    private void check(byte[] text, int from, int to) {
        if (!fits(text, from, to)) {
            throw new IllegalArgumentException();
        }
    }

    private static IllegalArgumentException malformed(String name) {
        return new IllegalArgumentException("a value of type [" + name + "] is not as PostgreSQL prints it; check that"
                + " nothing between here and PostgreSQL alters the stream or the settings of its session");
    }
}
