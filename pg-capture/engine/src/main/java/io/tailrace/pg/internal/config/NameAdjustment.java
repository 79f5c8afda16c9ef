package io.tailrace.pg.internal.config;

/** How the name of a schema or a field is made one that Avro allows. */
public enum NameAdjustment {
    NONE,
    /** Any other character becomes an underscore. */
    AVRO,
    /** Any other character, and the underscore too, becomes its code, so that no two names become one. */
    AVRO_UNICODE;

    public String ofSchema(String name) {
        return adjust(name, true);
    }

    public String ofField(String name) {
        return adjust(name, false);
    }

    private String adjust(String name, boolean dotted) {
        if (this == NONE) {
            return name;
        }
        StringBuilder adjusted = new StringBuilder();
        for (int i = 0; i < name.length(); i++) {
            char next = name.charAt(i);
            boolean digit = next >= '0' && next <= '9';
            boolean letter = next < 128 && Character.isLetter(next);
            if (letter || (i > 0 && (digit || (dotted && next == '.')))) {
                adjusted.append(next);
            } else if (this == AVRO_UNICODE) {
                adjusted.append(escape(next));
            } else {
                adjusted.append(digit ? "_" + next : "_");
            }
        }
        return adjusted.toString();
    }

    /** As in Debezium, a code of three digits is not padded. */
    static String escape(char character) {
        return (character < 256 ? "_u00" : "_u") + Integer.toHexString(character);
    }
}
