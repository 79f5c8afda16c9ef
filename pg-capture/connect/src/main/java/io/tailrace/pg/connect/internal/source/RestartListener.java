package io.tailrace.pg.connect.internal.source;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.host.RestartRequests;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Hears, for the connector, when its task asks to be restarted. Kafka Connect lets only a connector bring that about,
 * and may run it on another worker than its task. The task's side is {@link RestartRequester}.
 */
public final class RestartListener implements AutoCloseable {
    /** The task's setting that has the last request. A worker restarts a task whose settings have changed. */
    public static final String SETTING = "task.restart.request";

    private static final Logger log = LogManager.getLogger(RestartListener.class);
    private static final Duration PAUSE = Duration.ofSeconds(2);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(15);
    /** After a failover the task is on another server, which only a new session finds. */
    private static final int LOOKS_PER_SESSION = 60;

    private final CountDownLatch closing = new CountDownLatch(1);

    /** Starts to listen. {@code handler} gets a request again and again, for as long as the task shows it. */
    public RestartListener(Map<String, String> written, Consumer<String> handler) {
        WorkerSettings settings = new WorkerSettings(written);
        Thread thread = new Thread(() -> listen(settings, handler), "tailrace-restarts-" + written.get("name"));
        thread.setDaemon(true);
        thread.start();
    }

    private void listen(WorkerSettings settings, Consumer<String> handler) {
        RestartRequests requests;
        try {
            requests = settings.restartRequests();
        } catch (Failure e) {
            log.debug("the task fails for these settings, and so will ask for nothing", e);
            return;
        }
        try {
            Duration pause = PAUSE;
            for (long looks = 1; !closing.await(pause.toMillis(), TimeUnit.MILLISECONDS); looks++) {
                pause = look(requests, handler) ? PAUSE : PAUSE_AFTER_FAILURE;
                if (looks % LOOKS_PER_SESSION == 0) {
                    requests.disconnect();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            requests.disconnect();
        }
    }

    private static boolean look(RestartRequests requests, Consumer<String> handler) {
        try {
            requests.find().ifPresent(handler);
            return true;
        } catch (Failure e) {
            // The task reports a server that is away, and fails if its request is not heard.
            log.debug(e.getMessage());
            return false;
        }
    }

    /** It does not wait for the thread, which may itself be waiting for the worker. */
    @Override
    public void close() {
        closing.countDown();
    }
}
