package io.tailrace.core.kafka;

import io.tailrace.core.Obstacle;
import io.tailrace.core.Obstacle.Kind;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** The one place that turns Kafka's failures into a cause and a remedy. */
final class Diagnosis {
    private Diagnosis() {}

    static Obstacle noBrokers(LaneSettings settings) {
        return new Obstacle(
                Kind.MISCONFIGURED, "no Kafka brokers are set; set " + settings.nameOf("bootstrap.servers"));
    }

    static Obstacle cannotStart(LaneSettings settings, Throwable failure) {
        return new Obstacle(
                Kind.MISCONFIGURED,
                "the Kafka producer cannot start: " + rootOf(failure).getMessage() + "; check "
                        + settings.nameOf("bootstrap.servers") + " and the other producer settings");
    }

    static Obstacle unavailable(LaneSettings settings) {
        return new Obstacle(
                Kind.UNAVAILABLE,
                "Kafka at [" + settings.brokers() + "] is not taking records; check that the brokers are up and"
                        + " reachable as " + settings.nameOf("bootstrap.servers")
                        + " names them, and that the topic has enough in-sync replicas");
    }

    static Obstacle ofRecord(LaneSettings settings, String topic, int recordBytes, boolean sent, Throwable failure) {
        Throwable root = rootOf(failure);
        if (root instanceof RecordTooLargeException || root instanceof RecordBatchTooLargeException) {
            String limit = sent
                    ? "topic [" + topic + "] accepts; raise the topic's [max.message.bytes]"
                    : "fits in the [" + settings.maxRecordBytes() + "] bytes that " + settings.recordLimitName()
                            + " allows; raise that, and the topic's [max.message.bytes] if need be";
            return new Obstacle(Kind.TOO_LARGE, "a record of [" + recordBytes + "] bytes is more than " + limit);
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
        if (failure instanceof AuthenticationException || root instanceof AuthenticationException) {
            return new Obstacle(
                    Kind.DENIED,
                    "authentication with Kafka at [" + settings.brokers() + "] failed: " + root.getMessage()
                            + "; check the producer's credentials and TLS settings");
        }
        if (failure instanceof RetriableException) {
            return unavailable(settings);
        }
        return new Obstacle(
                Kind.REJECTED,
                "a record for topic [" + topic + "] was refused with [" + root
                        + "]; check the topic's and the producer's settings");
    }

    private static Throwable rootOf(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause == null ? failure : rootOf(cause);
    }
}
