package io.tailrace.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/** A process, with its descendants, that writes to a log file and does not outlive this JVM. */
public final class ChildProcess implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofMinutes(3);
    private static final Set<ChildProcess> RUNNING = ConcurrentHashMap.newKeySet();
    private static final Path SETPRIV = Path.of("/usr/bin/setpriv");

    /** Linux signals a child when the thread that started it ends, so one thread that never ends starts them all. */
    private static final Executor STARTER = Executors.newSingleThreadExecutor(work -> {
        Thread thread = new Thread(work, "child-starter");
        thread.setDaemon(true);
        return thread;
    });

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(ChildProcess::killAll));
    }

    private final Process process;
    private final Path log;

    private ChildProcess(Process process, Path log) {
        this.process = process;
        this.log = log;
    }

    static void killAll() {
        RUNNING.forEach(ChildProcess::kill);
    }

    /** Starts a process, appending its output and errors to {@code log}. */
    public static ChildProcess start(ProcessBuilder builder, Path log) {
        if (Files.isExecutable(SETPRIV)) {
            // This covers a JVM that is killed and runs no shutdown hook.
            List<String> command = new ArrayList<>(List.of(SETPRIV.toString(), "--pdeathsig", "KILL"));
            command.addAll(builder.command());
            builder.command(command);
        }
        builder.redirectErrorStream(true).redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        Process process =
                CompletableFuture.supplyAsync(() -> launch(builder), STARTER).join();
        ChildProcess child = new ChildProcess(process, log);
        RUNNING.add(child);
        return child;
    }

    /** Runs a command to its end and returns its output, or throws with the output if it fails. */
    public static String run(List<String> command) {
        return run(new ProcessBuilder(command));
    }

    /** As {@link #run(List)}, for a command with its own folder or environment. */
    public static String run(ProcessBuilder builder) {
        Process process = launch(builder.redirectErrorStream(true));
        try {
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(builder.command() + " failed:\n" + output);
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Process launch(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for a condition, which may throw meanwhile. Fails with the log's end if the process or the time ends. */
    public void awaitThat(String what, Callable<Boolean> condition) {
        try {
            await().atMost(TIMEOUT).ignoreExceptions().until(() -> !isAlive() || condition.call());
        } catch (ConditionTimeoutException e) {
            throw new IllegalStateException("timed out waiting until " + what + ":\n" + logTail(), e);
        }
        if (!isAlive()) {
            throw new IllegalStateException("the process ended before " + what + ":\n" + logTail());
        }
    }

    /** Waits for the process to end, and returns its exit code. */
    public int awaitExit() {
        int code = process.onExit()
                .orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
        RUNNING.remove(this);
        return code;
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public long pid() {
        return process.pid();
    }

    /** Sends SIGTERM to the process alone, and returns its exit code. */
    public int stop() {
        process.toHandle().destroy();
        return awaitExit();
    }

    /** Sends SIGKILL to the process and its descendants, and waits for their end. */
    public void kill() {
        List<ProcessHandle> family = family();
        family.forEach(ProcessHandle::destroyForcibly);
        awaitExit();
        await().atMost(TIMEOUT)
                .pollDelay(Duration.ZERO)
                .until(() -> family.stream().noneMatch(ChildProcess::isRunning));
    }

    /** An orphan that nobody reaps stays alive as a zombie, which has no command and holds no port or lock. */
    private static boolean isRunning(ProcessHandle member) {
        return member.isAlive() && member.info().command().isPresent();
    }

    /** Freezes the process and its descendants with SIGSTOP. */
    public void pause() {
        signal("STOP");
    }

    /** Ends a {@link #pause}. */
    public void resume() {
        signal("CONT");
    }

    private void signal(String name) {
        // A descendant may end by itself in between.
        List<String> command = new ArrayList<>(
                List.of("sh", "-ec", "for id; do kill -s \"$0\" \"$id\" || ! kill -0 \"$id\" || exit; done", name));
        family().forEach(member -> command.add(Long.toString(member.pid())));
        run(command);
    }

    /** Descendants come first, so that none sees its parent die and shuts down cleanly. */
    private List<ProcessHandle> family() {
        return Stream.concat(process.descendants(), Stream.of(process.toHandle()))
                .toList();
    }

    /** All that the log file holds, from earlier processes too. */
    public String log() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String logTail() {
        String text = log();
        return text.substring(Math.max(0, text.length() - 6000));
    }

    /** The same as {@link #kill}. */
    @Override
    public void close() {
        kill();
    }
}
