package io.tailrace.core.internal.kafka;

import io.tailrace.core.Obstacle;
import io.tailrace.core.Obstacle.Kind;
import io.tailrace.core.internal.Failure;
import java.util.Optional;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Turns Kafka's exceptions into an {@link Obstacle}, whose message gives the cause and the remedy. */
public final class ErrorClassifier {
    private static final String CANNOT_START = "the Kafka producer cannot start: ";
    private static final String LOGIN = "authentication with Kafka at [";

    private ErrorClassifier() {}

    /** Whether a secret that is being rotated could be the cause. No record at all is sent while it lasts. */
    public static boolean isAboutLogin(Obstacle obstacle) {
        return obstacle.message().startsWith(LOGIN) || obstacle.message().startsWith(CANNOT_START);
    }

    public static Obstacle noBrokers(LaneSettings settings) {
        return new Obstacle(
                Kind.MISCONFIGURED, "no Kafka brokers are set; set " + settings.nameOf("bootstrap.servers"));
    }

    public static Obstacle cannotStart(LaneSettings settings, Throwable failure) {
        if (settings.brokers().isEmpty()) {
            return noBrokers(settings);
        }
        return new Obstacle(
                Kind.MISCONFIGURED,
                CANNOT_START + KafkaErrors.messageOf(rootOf(failure)) + "; check "
                        + settings.nameOf("bootstrap.servers") + " and the other producer settings");
    }

    public static Obstacle unavailable(LaneSettings settings) {
        return new Obstacle(
                Kind.UNAVAILABLE,
                "Kafka at [" + settings.brokers() + "] is not taking records; check that the brokers are up and"
                        + " reachable as " + settings.nameOf("bootstrap.servers")
                        + " names them, and that the topic has enough in-sync replicas");
    }

    /** For a missing topic on brokers that create topics at their first use. */
    public static Obstacle beingCreated(String topic) {
        return new Obstacle(
                Kind.TOPIC_MISSING,
                "the brokers are still creating topic [" + topic
                        + "]; if that lasts, grant this client's principal CREATE"
                        + " on it, and check that there are as many brokers as their [default.replication.factor]");
    }

    public static Obstacle tooLarge(LaneSettings settings, String topic, int recordBytes, boolean forTopic) {
        String limit = forTopic
                ? "topic [" + topic + "] accepts; raise the topic's [max.message.bytes]"
                : "fits in the [" + settings.maxRecordBytes() + "] bytes that " + settings.recordLimitName()
                        + " allows; raise that, and the topic's [max.message.bytes] if need be";
        return new Obstacle(Kind.TOO_LARGE, "a record of [" + recordBytes + "] bytes is more than " + limit);
    }

    public static Obstacle ofRecord(
            LaneSettings settings, String topic, int recordBytes, boolean sent, Throwable failure) {
        Throwable root = rootOf(failure);
        if (root instanceof RecordTooLargeException || root instanceof RecordBatchTooLargeException) {
            return tooLarge(settings, topic, recordBytes, sent);
        }
        if (root instanceof UnknownTopicOrPartitionException) {
            return new Obstacle(Kind.TOPIC_MISSING, "topic [" + topic + "] does not exist; create it");
        }
        if (root instanceof InvalidTopicException) {
            return new Obstacle(
                    Kind.REJECTED, "Kafka does not allow writing to a topic named [" + topic + "]; choose another");
        }
        if (root instanceof AuthorizationException) {
            return new Obstacle(
                    Kind.DENIED,
                    "Kafka denies writing to topic [" + topic + "]; grant this client's principal WRITE on it");
        }
        Throwable login = KafkaErrors.failedLoginIn(failure).orElse(null);
        if (login != null) {
            return new Obstacle(
                    Kind.DENIED,
                    LOGIN + settings.brokers() + "] failed: "
                            + KafkaErrors.explainLogin(login, settings.config().settingPrefix()));
        }
        if (failure instanceof RetriableException) {
            return unavailable(settings);
        }
        return new Obstacle(
                Kind.REJECTED,
                "a record for topic [" + topic + "] was refused with [" + root
                        + "]; check the topic's and the producer's settings");
    }

    public static Obstacle noTransactions(LaneSettings settings) {
        return new Obstacle(
                Kind.UNAVAILABLE,
                unavailable(settings).message() + ", as must [" + settings.positionsTopic()
                        + "] and the brokers' own [transaction.state.log.replication.factor], which is 3 by default");
    }

    /** Explains why a topic's {@code max.message.bytes} could not be read. */
    public static Obstacle ofLookup(LaneSettings settings, String topic, Throwable failure) {
        return rootOf(failure) instanceof AuthorizationException
                ? denied(topic)
                : ofRecord(settings, topic, 0, false, failure);
    }

    private static Obstacle denied(String topic) {
        return new Obstacle(
                Kind.DENIED,
                "Kafka denies access to topic [" + topic
                        + "]; grant this client's principal WRITE and DESCRIBE_CONFIGS on it");
    }

    /** The cause of a failed send if the record itself is at fault, or empty if its whole transaction failed. */
    public static Optional<Obstacle> ofTransactionalRecord(String topic, Throwable failure) {
        if (failure instanceof TopicAuthorizationException refusal
                && refusal.unauthorizedTopics().contains(topic)) {
            return Optional.of(denied(topic));
        }
        // REJECTED would blame the event that the sink last declined, but it is not known which event failed here.
        boolean own = failure instanceof RecordTooLargeException
                || failure instanceof RecordBatchTooLargeException
                || failure instanceof InvalidRecordException
                || failure instanceof InvalidTimestampException;
        return own
                ? Optional.of(
                        new Obstacle(
                                Kind.MISCONFIGURED,
                                "topic [" + topic + "] refuses a record with ["
                                        + failure.getClass().getSimpleName()
                                        + "]; check its [max.message.bytes], and that it is not compacted if records have no key"))
                : Optional.empty();
    }

    public static Obstacle ofTransaction(LaneSettings settings, Throwable failure) {
        Throwable root = rootOf(failure);
        String topic = settings.positionsTopic();
        if (root instanceof Failure) {
            return new Obstacle(Kind.MISCONFIGURED, String.valueOf(root.getMessage()));
        }
        if (root instanceof AuthorizationException) {
            return new Obstacle(
                    Kind.DENIED,
                    "Kafka denies what exactly-once delivery needs; grant this client's principal READ, WRITE,"
                            + " CREATE and DESCRIBE_CONFIGS on topic [" + topic
                            + "], and WRITE on the transactional ids with the prefix [" + topic + "-]");
        }
        if (KafkaErrors.failedLoginIn(failure).isPresent()) {
            return ofRecord(settings, topic, 0, false, failure);
        }
        if (root instanceof InvalidReplicationFactorException || root instanceof PolicyViolationException) {
            return new Obstacle(
                    Kind.MISCONFIGURED,
                    "cannot create topic [" + topic + "]: " + root.getMessage()
                            + "; create it with one partition and [cleanup.policy] compact");
        }
        if (root instanceof ProducerFencedException || root instanceof InvalidProducerEpochException) {
            return new Obstacle(
                    Kind.UNAVAILABLE,
                    "its Kafka producer was fenced and has not yet recovered; if that lasts, stop any other process that"
                            + " captures the same source, or else check that the brokers answer in time");
        }
        return root instanceof ConfigException ? cannotStart(settings, failure) : noTransactions(settings);
    }

    public static Throwable rootOf(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause == null ? failure : rootOf(cause);
    }
}
