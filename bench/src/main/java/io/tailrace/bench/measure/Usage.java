package io.tailrace.bench.measure;

import io.tailrace.testkit.ChildProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** What a process has used, as Linux counts it. */
public final class Usage {
    private Usage() {}

    /** With its descendants. */
    public static double cpuSeconds(ChildProcess process) {
        ProcessHandle handle = ProcessHandle.of(process.pid())
                .orElseThrow(() -> new IllegalStateException("the process has ended:\n" + process.log()));
        return Stream.concat(Stream.of(handle), handle.descendants())
                .flatMap(member -> member.info().totalCpuDuration().stream())
                .mapToDouble(cpu -> cpu.toNanos() / 1e9)
                .sum();
    }

    /** By the id of each thread that is Tailrace's or a Kafka client's, which leaves out the JVM's compilers and collectors. */
    public static Map<String, Double> cpuSecondsByThread(ChildProcess process) {
        Map<String, Double> seconds = new HashMap<>();
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + process.pid() + "/task"))) {
            for (Path thread : threads.toList()) {
                try {
                    if (Files.readString(thread.resolve("comm")).matches("(?s)(tailrace|kafka).*")) {
                        String nanos =
                                Files.readString(thread.resolve("schedstat")).split(" ", 2)[0];
                        seconds.put(thread.getFileName().toString(), Long.parseLong(nanos) / 1e9);
                    }
                } catch (NoSuchFileException ended) {
                    // It has used nothing since.
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return seconds;
    }

    public static double peakResidentMegabytes(ChildProcess process) {
        try {
            return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                    .filter(line -> line.startsWith("VmHWM:"))
                    .mapToDouble(line -> Double.parseDouble(line.replaceAll("\\D", "")) / 1024)
                    .sum();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
