package io.tailrace.core.internal.kafka.admin;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.internal.Failure;
import io.tailrace.core.internal.kafka.FailedLogins;
import io.tailrace.core.internal.kafka.KafkaErrors;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidMetadataException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Kafka's admin client for the brokers that a producer writes to, the settings with which any other client reaches
 * them, and the messages for their errors. It is thread-safe.
 *
 * <p>Creating one loads Kafka's configuration classes, so inside a plugin it must happen on a thread whose context
 * class loader is the plugin's.
 */
public final class KafkaAdmin implements AutoCloseable {
    /** The default timeout, which is short enough that a stop need not cut a request off. */
    public static final Duration TIMEOUT = Duration.ofSeconds(8);

    /** An answer has every setting of each topic. */
    private static final int TOPICS_PER_REQUEST = 500;

    private final String brokers;
    private final Map<String, Object> settings = new HashMap<>();
    private final Duration awaitTimeout;

    // Guarded by this.
    private @Nullable Admin client;

    /** Takes the brokers, TLS and SASL from a producer's settings. It connects to nothing yet. */
    public KafkaAdmin(Map<String, String> producerSettings) {
        this(producerSettings, TIMEOUT);
    }

    /** The same, with another timeout for each request. */
    public KafkaAdmin(Map<String, String> producerSettings, Duration timeout) {
        this(producerSettings, timeout, timeout, Map.of());
    }

    private KafkaAdmin(
            Map<String, String> producerSettings, Duration timeout, Duration awaitTimeout, Map<String, ?> more) {
        this.brokers = producerSettings.getOrDefault("bootstrap.servers", "");
        this.awaitTimeout = awaitTimeout;
        // A name that the producer does not know belongs to a plug-in, which the other clients load too.
        producerSettings.forEach((name, value) -> {
            if (AdminClientConfig.configNames().contains(name)
                    || !ProducerConfig.configNames().contains(name)) {
                settings.put(name, value);
            }
        });
        settings.keySet().removeIf(name -> name.equals("retries") || name.equals("client.id"));
        settings.put("bootstrap.servers", brokers);
        settings.put("enable.metrics.push", false);
        settings.put("request.timeout.ms", (int) timeout.toMillis());
        settings.put("default.api.timeout.ms", (int) timeout.toMillis());
        settings.putAll(more);
    }

    /**
     * An admin for a thread that nobody waits for. Its {@link #await} outlasts the client's own timeout, whose error
     * says more. {@code more} applies to each of its clients.
     */
    public static KafkaAdmin forBackgroundThread(
            Map<String, String> producerSettings, Duration timeout, Map<String, ?> more) {
        return new KafkaAdmin(producerSettings, timeout, timeout.multipliedBy(2), more);
    }

    public String brokers() {
        return brokers;
    }

    /** The settings for any client, with {@code more}. */
    public Map<String, Object> settings(Map<String, ?> more) {
        Map<String, Object> all = new HashMap<>(settings);
        all.putAll(more);
        return all;
    }

    /** The admin client, which is created at first use, and again after {@link #close} or a failed login. */
    public synchronized Admin client() {
        if (client != null && FailedLogins.areIn(client.metrics())) {
            close();
        }
        if (client == null) {
            client = Admin.create(settings(Map.of()));
        }
        return client;
    }

    /** The value of a topic's setting. It throws Kafka's own exceptions, as when the topic does not exist. */
    public String topicSetting(String topic, String name) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return valueIn(
                requireNonNull(
                        await(client().describeConfigs(List.of(resource)).all()).get(resource)),
                name);
    }

    /** The same for many topics, by name. It leaves out those that do not exist, or that this client may not ask about. */
    public Map<String, String> topicSettings(Collection<String> topics, String name) {
        List<ConfigResource> all = topics.stream()
                .map(topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic))
                .toList();
        Map<String, String> values = new HashMap<>();
        for (int from = 0; from < all.size(); from += TOPICS_PER_REQUEST) {
            List<ConfigResource> some = all.subList(from, Math.min(all.size(), from + TOPICS_PER_REQUEST));
            client().describeConfigs(some).values().forEach((topic, answer) -> {
                try {
                    values.put(topic.name(), valueIn(await(answer), name));
                } catch (InvalidMetadataException | InvalidTopicException | AuthorizationException leftOut) {
                    // Whoever needs that topic asks about it alone, and is told why.
                }
            });
        }
        return values;
    }

    /** Some services that speak Kafka's protocol leave settings out. */
    private static String valueIn(Config settings, String name) {
        ConfigEntry entry = settings.get(name);
        return entry == null ? "" : requireNonNullElse(entry.value(), "");
    }

    /** A setting of one of the brokers, or nothing if they do not tell this client. */
    public CompletableFuture<Optional<String>> brokerSetting(String name) {
        Admin admin = client();
        return admin.describeCluster()
                .nodes()
                .toCompletionStage()
                .thenApply(nodes -> new ConfigResource(
                        ConfigResource.Type.BROKER, nodes.iterator().next().idString()))
                .thenCompose(broker -> admin.describeConfigs(List.of(broker))
                        .all()
                        .toCompletionStage()
                        .thenApply(all -> Optional.ofNullable(
                                requireNonNull(all.get(broker)).get(name))))
                .thenApply(entry -> entry.map(ConfigEntry::value))
                .exceptionally(untold -> Optional.empty())
                .toCompletableFuture();
    }

    /** Ends these transactional producers and any transaction that they have open. It throws Kafka's own exceptions. */
    public void fence(Collection<String> transactionalIds) {
        await(client().fenceProducers(transactionalIds).all());
    }

    /**
     * Runs {@code work}, and turns Kafka's exceptions into a {@link Failure} of the kind {@code KAFKA_UNAVAILABLE}.
     *
     * @param task what the work does, in words that can follow "cannot"
     * @param rights the ACLs that it needs
     */
    public <T> T call(String task, String rights, Supplier<T> work) {
        try {
            return work.get();
        } catch (KafkaException e) {
            throw new Failure(
                    Failure.Kind.KAFKA_UNAVAILABLE,
                    "cannot " + task + " on Kafka at [" + brokers + "]: " + explain(e, rights),
                    e);
        }
    }

    private static String explain(Throwable error, String rights) {
        if (error instanceof AuthenticationException) {
            return "authentication failed: " + KafkaErrors.explainLogin(error, "producer.override.");
        }
        if (error instanceof RetriableException) {
            return "it does not answer in time; check that the brokers are up, reachable as [--bootstrap-servers] and"
                    + " their own [advertised.listeners] name them, and have enough in-sync replicas";
        }
        if (error instanceof AuthorizationException) {
            return "it is denied; grant this client's principal " + rights;
        }
        Throwable cause = error.getCause();
        return cause == null
                ? KafkaErrors.messageOf(error) + "; check [--bootstrap-servers] and [producer.override.*]"
                : explain(cause, rights);
    }

    /** The result, or the error as a blocking client would throw it. */
    public <T> T await(Future<T> result) {
        return resultOf(result, awaitTimeout);
    }

    /** As {@link #await}, with a timeout of its own. */
    public static <T> T resultOf(Future<T> result, Duration timeout) {
        try {
            return result.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        } catch (java.util.concurrent.TimeoutException e) {
            throw new TimeoutException(e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e.getCause());
        }
    }

    /** Closes the admin client without waiting. Its requests in flight fail. */
    @Override
    public void close() {
        Admin closing;
        synchronized (this) {
            closing = client;
            client = null;
        }
        if (closing != null) {
            closing.close(Duration.ZERO);
        }
    }
}
