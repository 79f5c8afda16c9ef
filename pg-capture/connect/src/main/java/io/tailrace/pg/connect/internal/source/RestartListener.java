package io.tailrace.pg.connect.internal.source;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.host.RestartRequests;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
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

    private final CountDownLatch closing = new CountDownLatch(1);
    /** Only its thread uses this. */
    private final LoginSchedule logins;

    /** Starts to listen. {@code handler} gets a request again and again, for as long as the task shows it. */
    public RestartListener(Map<String, String> written, Consumer<String> handler, LongSupplier nanoTime) {
        this.logins = new LoginSchedule(nanoTime);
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
            while (!closing.await(PAUSE.toMillis(), TimeUnit.MILLISECONDS)) {
                if (logins.isDue()) {
                    logIn(requests);
                }
                if (requests.isConnected()) {
                    look(requests, handler);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            requests.disconnect();
        }
    }

    /** A session that is open is kept if there can be no new one, as after its password was rotated. */
    private void logIn(RestartRequests requests) {
        try {
            requests.reconnect();
            logins.loggedIn();
        } catch (Failure e) {
            log.debug(e.getMessage());
            if (RestartRequests.isRefusedLogin(e)) {
                logins.refused();
            } else {
                logins.failed();
            }
        }
    }

    private void look(RestartRequests requests, Consumer<String> handler) {
        try {
            requests.find().ifPresent(handler);
        } catch (Failure e) {
            // The task reports a server that is away, and fails if its request is not heard.
            log.debug(e.getMessage());
            logins.failed();
        }
    }

    /** It does not wait for the thread, which may itself be waiting for the worker. */
    @Override
    public void close() {
        closing.countDown();
    }
}
