package io.tailrace.es.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.tailrace.testkit.Rest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A search can see a write that a failover then rolls back. A relay before the node plays that part. */
@Tag("long")
class RollbackIT extends IndexFixture {
    @Test
    void aWriteThatIsRolledBackDuringTheScanIsNoDifference() throws IOException {
        EsVerify found = verifyThroughFailovers(1);

        assertThat(found.output()).contains("1 documents, no differences");
        assertThat(found.exitCode()).isZero();
    }

    @Test
    void anIndexThatFailsOverDuringEveryScanIsNotJudged() throws IOException {
        EsVerify found = verifyThroughFailovers(100);

        assertThat(found.output()).contains("not verified: shard [0] got a new primary each time");
        assertThat(found.exitCode()).isEqualTo(3);
    }

    private EsVerify verifyThroughFailovers(int failovers) throws IOException {
        String index = index("", "{}");
        put(index, "1", "{`n`:`committed`}");
        awaitDelivered(index);
        AtomicInteger term = new AtomicInteger(1);
        HttpServer relay = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        relay.createContext("/", exchange -> {
            Rest.Response answer = REST.send(
                    exchange.getRequestMethod(),
                    exchange.getRequestURI().toString(),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            String body = answer.body().replace("\"primary_term\":1,", "\"primary_term\":" + term + ",");
            if (exchange.getRequestURI().getPath().endsWith("/_search") && term.get() <= failovers) {
                body = body.replace("committed", "rolled back");
                term.incrementAndGet();
            }
            exchange.sendResponseHeaders(answer.status(), 0);
            exchange.getResponseBody().write(body.getBytes(UTF_8));
            exchange.close();
        });
        relay.start();
        try {
            String url = "http://127.0.0.1:" + relay.getAddress().getPort();
            return EsVerify.run(Map.of(), "--url", url, "--bootstrap-servers", KAFKA.address(), index);
        } finally {
            relay.stop(0);
        }
    }
}
