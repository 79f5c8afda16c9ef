package io.tailrace.pg.internal.config;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * How to reach the database.
 *
 * @param driver pgjdbc's properties, the password and the TLS settings among them
 * @param queryTimeout how long a snapshot may wait for the server; zero is for ever
 */
public record DatabaseConfig(
        String host, int port, String name, String user, Map<String, String> driver, Duration queryTimeout) {

    static DatabaseConfig of(Settings settings) {
        Map<String, String> driver = new HashMap<>();
        OtherKeys.DRIVER.forEach(prefix -> driver.putAll(settings.under(prefix)));
        driver.values().removeIf(String::isEmpty);
        if (settings.has(Key.DATABASE_PASSWORD)) {
            driver.put("password", settings.text(Key.DATABASE_PASSWORD));
        }
        return new DatabaseConfig(
                settings.text(
                        Key.HOSTNAME, "[\\w.-]+|\\[?[\\p{XDigit}.]*(:[\\p{XDigit}.]*){2,}]?", "one host, with no port"),
                settings.number(Key.PORT, 1, 65_535),
                settings.text(Key.DBNAME),
                settings.text(Key.USER),
                Map.copyOf(driver),
                Duration.ofMillis(settings.number(Key.QUERY_TIMEOUT, 0, Integer.MAX_VALUE)));
    }

    /** The host and port, as in a URL. */
    public String address() {
        return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port;
    }

    /** Leaves out the driver's properties, which hold passwords. */
    @Override
    public String toString() {
        return address() + "/" + name;
    }
}
